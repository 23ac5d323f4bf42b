# The configuration file that compose.yaml mounts. docs/configuration.md lists its sections.
