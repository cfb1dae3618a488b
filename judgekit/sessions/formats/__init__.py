"""A module for each log format, with `matches(record)`, which recognises it, and `read(path)`."""
