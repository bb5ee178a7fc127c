"""Turns words into calls of the handlers in `depot.commands` and `depot.reports`."""
