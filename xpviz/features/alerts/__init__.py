"""Alerts: `reconciler` queues the messages that are due, and `sending` delivers them."""
