"""What is installed: packages, their dependencies, and the managed kinds that they install."""
