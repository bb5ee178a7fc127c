"""Shapes, the turn loop, tools, compaction and harnesses."""
