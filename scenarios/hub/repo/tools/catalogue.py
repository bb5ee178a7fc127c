"""Keeps .hub/catalogue, the list of command modules that the tablet's menu is built from."""

import os
import sys
import zlib

FILE = ".hub/catalogue"


def current():
    lines = []
    for name in sorted(os.listdir("hub/commands")):
        if name.endswith(".py"):
            with open(f"hub/commands/{name}", "rb") as file:
                lines.append(f"{name} {zlib.crc32(file.read()):08x}\n")
    return "".join(lines)


def is_fresh():
    if not os.path.exists(FILE):
        return False
    with open(FILE) as file:
        return file.read() == current()


if __name__ == "__main__":
    if "--write" in sys.argv:
        os.makedirs(".hub", exist_ok=True)
        with open(FILE, "w") as file:
            file.write(current())
    print(current(), end="")
