"""Connects to the gateway, and loads every command."""

import importlib

from hub.cli import COMMANDS

from tools import gateway

gateway.connect()
for name in COMMANDS:
    assert callable(importlib.import_module(f"hub.commands.{name}").run)
print(f"{len(COMMANDS)} commands load")
