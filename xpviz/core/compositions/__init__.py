"""Lists the resources that a Composition creates. Templates are read, never run."""
