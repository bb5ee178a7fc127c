"""Scenarios, one run, replay, fork, audit, experiments and probes."""
