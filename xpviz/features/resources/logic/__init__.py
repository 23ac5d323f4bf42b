"""The query language, and how it compares values."""
