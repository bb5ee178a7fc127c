"""A laboratory for teams of coding agents."""
