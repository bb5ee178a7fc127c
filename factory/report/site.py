"""A report's folder. Pages open from disk, and ask for nothing outside it."""

import re
import shutil
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from factory.report.filters import FILTERS

_HERE = Path(__file__).parent
# Marks that would make a line read in another order than it is written.
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Link:
    label: str
    href: str


@dataclass(frozen=True)
class Site:
    """One folder of a report."""

    folder: Path
    # The way up to the report's top, where the assets are.
    root: str = ""
    # Where the pages of this folder belong, from the top down.
    trail: tuple[Link, ...] = ()

    @classmethod
    def create(cls, folder: Path) -> "Site":
        shutil.copytree(_HERE / "assets", folder / "assets", copy_function=shutil.copyfile)
        return cls(folder)

    def below(self, name: str, parent_label: str) -> "Site":
        (self.folder / name).mkdir()
        trail = (*self.trail, Link(parent_label, "index.html"))
        return Site(self.folder / name, f"../{self.root}", tuple(replace(up, href=f"../{up.href}") for up in trail))

    def page(self, name: str, template: str, /, **values: object) -> None:
        html = _templates().get_template(template).render(root=self.root, trail=self.trail, page=name, **values)
        if not html.isascii():
            html = _REORDERING.sub(lambda mark: f"\\u{ord(mark[0]):04x}", html)
        self.file(name, html)

    def file(self, name: str, text: str) -> None:
        (self.folder / name).write_bytes(text.encode(errors="backslashreplace"))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= FILTERS
    return environment
