"""Compares a tree with itself at another time, or with a similar tree (its twin)."""
