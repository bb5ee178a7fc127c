"""The fast path: ways to know what a command does without starting it. `--no-cache` turns all of it off.

Each way may decline, and the command is then run as usual. None may change a run's log.
"""
