"""Puts a memory where coding agents look: its skills, its rules, and a hook that keeps them up to date."""
