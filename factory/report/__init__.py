"""Static pages for a run, a memory and an experiment."""
