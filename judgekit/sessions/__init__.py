"""Agents' logs: a reader for each format, all of which give a `Session`. `read` is the way in."""
