"""Incidents: their pages, the viewers' actions and notes, and the post-mortem."""
