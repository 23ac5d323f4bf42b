"""A live, read-only dashboard for Crossplane. Its modules are internal: there is no Python API."""

__version__ = "0.2.0"
