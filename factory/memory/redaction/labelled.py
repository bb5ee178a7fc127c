"""Values that a secret's name introduces, in any language.

Syntax is not listed. After the name, whatever is only punctuation, a type or a word such as `value` is passed over,
and what comes next is the secret if it looks like one.
"""

import re
from collections.abc import Iterator

from factory.memory.redaction.unlabelled import TECHNICAL

_NAME = re.compile(
    r"""(?ix)(?:passw(?:or)?d|pass(?:phrase|code)|secret|token|credentials?|(?<![a-z])pwd|(?<![\w.-])pw(?=[ :])|_pass
    |(?:api|access|private|auth|secret|account|license)[ _-]?key|_key
    |identified(?:\ with\ \w+)?\ by)(?:[_.-][a-z]\w{0,20})?(?![a-z])"""
)
_BETWEEN = re.compile(
    r"""(?ix)(?:[ \t"'`*\\|,:=>()\]\[]|<!\[CDATA\[|</\w+>|<(?:string|value|td|code)>|(?:\?\?|\?=|<-|->)
    |(?:&'static\ |&)?\b(?:str|string|bytes|SecretStr|Optional|Final|value|default|or|content)\b
    |\n[ \t]*(?=value\b|"value"|<(?:string|value)>)
    |(?<=[:=(|>])-?\n[ \t]*(?![\w.-]+[:=(])){1,120}+"""
)
_VALUE = re.compile(r"[^\s\"'`<\\]{1,200}")
_NOT_A_VALUE = re.compile(
    r"""(?x)[$%{~/@#-]|\.{1,2}/|https?:|redacted\]|[\w.]+[(\[]|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|[a-z_]\w*(?:\.[a-zA-Z_]\w*)+(?::\d+)*$
    |[\w.-]+(?:/[\w.-]+)*/[\w-]+\.\w{1,4}\b|(?i:u?int|float|base|sha|utf|[hre]s|oauth|v)-?[\d.]+$|\d{4}-\d\d-\d\d|[a-z]\w*=|[\d.,]+[a-zA-Z]{1,3}$"""
)
# In a table or a pipe the value is not next to its name. Near one, a word of capitals, small letters and digits goes.
_ABOUT_A_PASSWORD = re.compile(r"(?im)^.*(?:passwo?r?[dt]|_pass\b).*(?:\n(?:\|.*|\s*\S+$)){0,2}")
# So does one in the rest of a sentence that tells how to sign in, whatever the password is called there.
_ABOUT_SIGNING_IN = re.compile(
    r"(?i)(?<![\w./-])(?:(?:log|sign) ?[io]n(?:to)?|authenticate|creds|credentials|pwd?|pass(?:code|phrase))"
    r":? (?:[^\n.]|\.(?=\S)){1,120}"
)
_MADE_UP = re.compile(
    r"""(?x)(?<![^\s"'`|:])(?=[^\s\d]{0,40}\d)(?=[^\sa-z]{0,40}[a-z])(?=[^\sA-Z]{0,40}[A-Z])
    (?![\w-]{0,40}(?i:pass))[^\W_][\w!\#&*@-]{7,40}(?=[.,;)]?(?![^\s"'`|]))"""
)
_IS_A_NAME = re.compile(rf"{TECHNICAL}|^Test|[_-]")
_HOLDS_THE_SECRET = re.compile(r"(?i)(?:passw(?:or)?d|pass(?:phrase|code)|_pass|pwd?|secret|by)$")


def values_in(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each. One may be found twice."""
    for line in _ABOUT_A_PASSWORD.finditer(text) if "pass" in text.lower() else ():
        yield from (found.span() for found in _MADE_UP.finditer(text, *line.span()))
    for sentence in _ABOUT_SIGNING_IN.finditer(text):
        words = _MADE_UP.finditer(text, sentence.start(), sentence.end() + 40)
        yield from (w.span() for w in words if w.start() < sentence.end() and not _IS_A_NAME.search(w[0]))
    for name in _NAME.finditer(text):
        between = _BETWEEN.match(text, name.end())
        found = _VALUE.match(text, between.end()) if between else None
        if not between or not found:
            continue
        quote, start = between[0][-1], found.start()
        closing = text.find(quote, start, start + 200) if quote in "\"'" else -1
        # The quote that ends the name, as in `"password" is wrong`, opens nothing.
        is_quoted = closing > 0 and len(between[0]) > 1 and "\n" not in text[start:closing]
        value = text[start:closing].rstrip("\\") if is_quoted else found[0].rstrip(".,;:)]}*|")
        is_declared = bool(re.search(r"\b(?:ENV|setenv|setx) +\w*$", text[max(0, name.start() - 60) : name.start()]))
        if not _NOT_A_VALUE.match(value) and _looks_secret(name[0], between[0], value, is_quoted, is_declared):
            yield start, start + len(value)


def _looks_secret(name: str, between: str, value: str, is_quoted: bool, is_declared: bool) -> bool:
    is_password = bool(_HOLDS_THE_SECRET.search(name))
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value)) and " " not in value
    if is_mixed and len(value) >= (6 if is_password else 8):
        return True
    # A plain word is a password only where the syntax says that it is the value.
    is_given = bool(re.search(r"[:=]|value", between)) or name.isupper() or name.lower().endswith("by")
    is_element = between.endswith(">") and "=" not in between and not value.startswith("[")
    is_setting = name.isupper() and bool(re.search(r"=|value:", between) or is_declared)
    return is_password and len(value) >= 4 and ((is_quoted and is_given) or is_element or is_setting)
