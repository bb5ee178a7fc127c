"""Reports are commands that only read. Each returns the lines of a table."""
