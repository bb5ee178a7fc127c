"""Whose name a mail is signed with."""

import re
from collections.abc import Collection

from factory.audit.prose.clauses import own_lines

_SIGN_OFF = r"(?:(?:best|kind|warm)? ?(?:regards|wishes)|best|cheers|sincerely|yours(?: truly)?|signed|from|this is)"
_THANKS = r"(?:many )?(?:thanks|thank you)"
_OPENS_A_SIGNATURE = re.compile(rf"(?:--|{_SIGN_OFF}|{_THANKS})[,.!]?")


def signer_of(body: str, names: Collection[str], recipient: str) -> str | None:
    """The teammate whose name ends the mail as its author's."""
    lines = [line.lower().strip() for line in own_lines(body) if line.strip()]
    block = [n for n, line in enumerate(lines[:-1]) if _OPENS_A_SIGNATURE.fullmatch(line)]
    has_block = bool(block) and len(lines) - block[-1] <= 5
    line = lines[block[-1] + 1] if has_block else "".join(lines[-1:])
    # A name alone on the last line may only be the end of a sentence, or of a list.
    runs_on = not has_block and len(lines) > 1 and re.search(r"(?::|\b(?:to|by|with|for|and|ask))$|^- ", lines[-2])
    for name in (name for name in names if name.partition("-")[0] in line):
        who = rf"[*_]*(?:the )?{'[- ]'.join(map(re.escape, name.split('-')))}[*_]*"
        # "Thanks, lead" in a mail to the lead is gratitude.
        farewell = _SIGN_OFF if name == recipient else f"(?:{_SIGN_OFF}|{_THANKS})"
        marked = rf"(?:^|\s)(?:--|[~\u2013\u2014]) ?|[.!] - |(?:^|[.!] +){farewell}[,:]? +"
        opening = marked if runs_on else rf"^[-/]? ?|{marked}"
        rest = r"(?:@\S+| \([^)]*\)|, \w+" + (r"| [a-z]+)?" if has_block else ")?")
        if re.search(rf"(?:{opening}){who}{rest}[.!]?$", line):
            return name
    return None
