"""The commands that keep running: `serve`, `web`, `watch` and `worker`."""
