"""The learner: its process, its queue, its stages and its importers."""
