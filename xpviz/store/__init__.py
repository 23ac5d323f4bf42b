"""The database: the current state, and the history as rows that are valid for an interval."""
