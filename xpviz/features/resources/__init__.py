"""The inventory: one query language over every object, for a page, the API and `xpviz get`."""
