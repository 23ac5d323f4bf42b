"""Computes the report's figures."""
