"""How the report's figures are counted. No Django."""
