"""The waterfall's rules, which do not depend on Django."""
