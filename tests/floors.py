"""Fails unless each library is installed at exactly its declared floor. `make test-lowest` runs it.

The resolver quietly takes a later release where a floor cannot be met, and that floor would never be tested.
"""

import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version


def false_floors(extras):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    optional = [line for extra in extras for line in project["optional-dependencies"][extra]]
    for requirement in map(Requirement, [*project["dependencies"], *optional]):
        floors = [Version(bound.version) for bound in requirement.specifier if bound.operator == ">="]
        if floors != [Version(installed := version(requirement.name))]:
            yield f"pyproject.toml declares {requirement}, but the lowest that installs is {installed}"


if __name__ == "__main__":
    sys.exit("\n".join(false_floors(sys.argv[1:])) or None)
