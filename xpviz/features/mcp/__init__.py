"""The Model Context Protocol: read-only tools for a model, over the routes of the API."""
