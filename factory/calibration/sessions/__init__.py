"""Measures real sessions, says what they cost, and fits a profile to them."""
