"""Removes editors' leftovers."""

import os

leftovers = [name for name in os.listdir("hub/commands") if name.endswith(("~", ".orig", ".rej"))]
for name in leftovers:
    os.remove(f"hub/commands/{name}")
print(f"removed {len(leftovers)} leftovers")
