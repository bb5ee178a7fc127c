"""The locale of commands: UTF-8 text, sorted by bytes, with messages in English."""

import locale
from collections.abc import Mapping
from functools import cache


@cache
def utf8_locale() -> Mapping[str, str]:
    """Its variables. Some Macs lack C.UTF-8, and bash would say so at the start of every output."""
    if _exists("C.UTF-8"):
        return {"LC_ALL": "C.UTF-8"}
    return {"LC_CTYPE": "en_US.UTF-8"} if _exists("en_US.UTF-8") else {"LC_ALL": "C"}


def _exists(name: str) -> bool:
    current = locale.setlocale(locale.LC_CTYPE)
    try:
        locale.setlocale(locale.LC_CTYPE, name)
    except locale.Error:
        return False
    locale.setlocale(locale.LC_CTYPE, current)
    return True
