"""Checks the conventions that a scan of the text can. CONTRIBUTING.md has them all."""

import os
import sys

from tools import words

TABLE = "depot/cli/table.py"
REFERENCE = "docs/commands.md"

# (text, the one file that may have it, advice)
RULES = (
    (" print(", "depot/cli/main.py", "return lines from the handler"),
    ("round(", None, "round with money.share"),
    ("float(", None, "amounts are integer cents"),
    ("import datetime", "depot/dates.py", "use depot.dates"),
    ("raise ValueError", None, "raise one of depot.errors"),
    ("\n<<<<<<< ", None, "finish the merge"),
)


def sources(folder):
    for name in sorted(os.listdir(folder)):
        if name.endswith(".py"):
            yield f"{folder}/{name}"
        elif "." not in name and not name.startswith("_"):
            yield from sources(f"{folder}/{name}")


def read(path):
    with open(path, "rb", buffering=0) as file:
        return file.read().decode()


def check_source(path, text, rules):
    if not text.startswith('"""'):
        yield f"{path}:1: start with a docstring"
    for needle, allowed_in, advice in rules:
        if path != allowed_in and (at := text.find(needle)) >= 0:
            number = text.count("\n", 0, at + 1) + 1
            yield f"{path}:{number}: {needle.strip()!r}: {advice}"


def check_reference():
    """Every command is in the reference."""
    documented = {line.split("`")[1] for line in read(REFERENCE).splitlines() if line.startswith("| `")}
    for number, line in enumerate(read(TABLE).splitlines(), 1):
        name, found, _ = line.strip().removeprefix('"').partition('": (')
        if found and name not in documented:
            yield f"{TABLE}:{number}: {name!r} has no row in {REFERENCE}"


def main():
    rules = [*RULES, *((word, None, advice) for word, advice in words.load())]
    paths = list(sources("depot"))
    problems = [problem for path in paths for problem in check_source(path, read(path), rules)]
    problems += check_reference()
    for problem in problems:
        print(problem)
    print(f"lint: {len(paths)} files, {len(problems)} to mend")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
