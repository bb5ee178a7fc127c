"""The servers of `anthropic:` and `responses:`, which the environment names and a run only records."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from factory.errors import HostFailure
from factory.minds.spec import UnknownMind, parse_spec

_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "responses": "OPENAI_BASE_URL"}
_DEFAULTS = {"ANTHROPIC_BASE_URL": "https://api.anthropic.com", "OPENAI_BASE_URL": "https://api.openai.com/v1"}


def address_in(variable: str) -> str:
    """The variable's URL, or else the provider's own, without any password or query."""
    url = os.environ.get(variable, _DEFAULTS[variable])
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    raise HostFailure(f"{variable} must be a URL that starts with http:// or https:// and a host")


def base_urls_of(minds: Iterable[str]) -> dict[str, str]:
    """By variable, where these minds would send their requests now."""
    urls = {}
    for text in minds:
        # An extractor need not be a mind.
        with suppress(UnknownMind):
            if variable := _VARIABLES.get(parse_spec(text).kind):
                urls[variable] = address_in(variable)
    return urls


def check_base_urls(minds: Iterable[str], recorded: Mapping[str, str]) -> None:
    """Refuses another server than the recorded one. That is never adopted, or a stored run could redirect a key."""
    for variable, url in base_urls_of(minds).items():
        if recorded.get(variable, url) != url:
            raise HostFailure(
                f"the run's requests went to {recorded[variable]!r}, and here they would go to {url!r}.\n"
                f"If you trust the first with your key, set {variable} to it. "
                "To move to the second, fork the run and name each such mind again, as with --mind."
            )
