"""A Model Context Protocol server, whose read-only tools call the API's routes."""
