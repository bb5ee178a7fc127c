"""Messages and their parts, the Mind protocol, and the archive's files."""
