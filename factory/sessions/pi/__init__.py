"""The Pi coding agent as a harness."""
