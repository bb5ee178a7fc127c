"""Minds that reach a hosted API through its provider's own library, which is an extra."""
