"""The database itself: its schema, connections and locks."""
