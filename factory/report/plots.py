"""A matplotlib SVG as a page shows it: in the page's own colours, beside a file to download."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from factory.report.site import Site

NARROW_INCHES = 3.6
_STYLED = re.compile(r'(?<= style=")[^"<>]*')
# A black fill is left unsaid by matplotlib, and is inherited from the stylesheet.
_THEME = {
    "#000000": "var(--ink)",
    "#ffffff": "var(--card)",
    "#cccccc": "var(--line)",
    "#666666": "var(--quiet)",
    "#dddddd": "var(--line)",
    "#0072b2": "var(--work)",
}
_COLOUR = re.compile("|".join(_THEME))
_TAG = re.compile(r"<[^<>]+>")
_NAMES = re.compile(r'( id="|href="#|url\(#)')
_PREAMBLE = re.compile(r"<metadata>.*?</metadata>|<style.*?</style>", re.DOTALL)


@dataclass(frozen=True)
class Plot:
    file: str
    inline: Markup
    # The same plot drawn for a phone, where the wide one would be either unreadable or off the screen.
    narrow: Markup


def publish(site: Site, name: str, svg: str, narrow_svg: str | None = None) -> Plot:
    site.file(f"{name}.svg", svg)
    return Plot(f"{name}.svg", _inline(name, svg), _inline(f"{name}-narrow", narrow_svg) if narrow_svg else Markup())


def _inline(name: str, svg: str) -> Markup:
    """matplotlib escapes the text that it draws, so only its own tags are markup."""

    def themed(tag: re.Match[str]) -> str:
        # Several plots share a page, and so must not share ids.
        renamed = _NAMES.sub(rf"\g<1>{name}-", tag[0])
        return _STYLED.sub(lambda style: _COLOUR.sub(lambda colour: _THEME[colour[0]], style[0]), renamed)

    return Markup(_TAG.sub(themed, _PREAMBLE.sub("", svg[svg.index("<svg") :])))
