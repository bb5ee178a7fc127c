"""A model of an agent, in three steps.

What do I see: `view`. What would I do: `lead`, `builder`, `validator`. Where do I slip: `attention`.
"""
