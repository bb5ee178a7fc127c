"""Keeps keys, tokens and passwords out of memory."""

import re
import string
from collections.abc import Iterable, Iterator

from factory.memory.redaction.labelled import values_in
from factory.memory.redaction.pairs import PAIR_HINTS, paired_in
from factory.memory.redaction.passwords import CLIENT_HINTS, passwords_in
from factory.memory.redaction.unlabelled import unlabelled_in
from factory.memory.redaction.vendors import keys_in
from factory.transcript.repeats import once_per_text

REDACTED = "[redacted]"
MAX_REMEMBERED = 256

_NAME = r"(?:token|secret|passw(?:or)?d|passphrase|pwd|credentials?|(?:api|access|private|auth)[ _-]?key|_key)"
_KNOWN_FORM = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,9}-----[\s\S]*?(?:-----END[A-Z ]{0,50}-----|\Z)
    |\b(?:[sprw]k[-_](?=[\w-]{0,60}\d|[\w-]{24})[\w-]{16,}|gh[pousr]_\w{16,}|github_pat_\w{20,}|glpat-[\w-]{16,}
    |xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{12,}|AIza[\w-]{30,}|(?:hf|npm|whsec|gsk)_[A-Za-z0-9]{20,}
    |pypi-[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{6,}\.[\w-]*)
    |(?<=hooks\.slack\.com/services/)[\w/]+""",
    re.VERBOSE,
)
# Group 1 is the secret, whatever it looks like.
_BY_PLACE = re.compile(
    r"""(?:://[^\s/:@]{0,80}:(?=[^\s/]{1,200}@)|(?:\s-u|--user)[ =]["']?[\w.@-]{1,80}:(?!\d+\s))
    ([^\s/"']+(?=@)|[^\s"']+)""",
    re.VERBOSE,
)
# Group 2 is the secret, if it looks like one.
_BY_NAME = re.compile(
    rf"""({_NAME}(?:_\w{{1,20}})?\\?["']?[ \t]{{0,3}}[:=]|--[\w-]{{0,20}}{_NAME}[ ]
    |\b(?:bearer|basic)\ |cookie:
    |\b(?:{_NAME}|key)(?:(?:\ [\w.-]{{1,24}}){{0,4}}?(?:\ is|\ was|\ to|:)(?:\ now)?)?\ )
    [ \t]{{0,3}}\\?((?:"[^"\n]{{4,200}}"|'[^'\n]{{4,200}}')|`?[^\s"'`,;\\]{{4,}})""",
    re.VERBOSE | re.IGNORECASE,
)
_WITH = re.compile(r"\b(?:with|using|use|and) (?:the )?$")
_MIN_RUN = 32
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_-]+={0,2}")
# Looking for these first spares most text the slower patterns.
_PLACE_HINTS = ("://", "-u")
_NAME_HINTS = (
    *("token", "secret", "pass", "pw", "psw", "credential", "key"),
    *("bearer", "basic", "cookie", "auth", "identified", "sign in", "logon", "log on"),
)
_ALL_HINTS = {*_PLACE_HINTS, *_NAME_HINTS, *CLIENT_HINTS, *PAIR_HINTS}
# Each costs a pass over the text, and one that holds another finds no more lines.
_HINTS = [hint for hint in _ALL_HINTS if not any(other in hint for other in _ALL_HINTS - {hint})]
_FORM_HINTS = (
    *(f"{letter}k{sign}" for letter in "sprw" for sign in "-_"),
    *(f"gh{letter}_" for letter in "pousr"),
    *("PRIVATE KEY", "_pat_", "glpat", "xox", "AKIA", "ASIA", "AIza", "hf_", "npm_", "whsec", "pypi-", "ya29", "SG."),
    *("eyJ", "hooks.slack"),
)
_IN_A_RUN = bytes(chr(byte).isalnum() or chr(byte) in "+/_-" for byte in range(256))
# A value may stand this many lines below its label.
_LINES_BELOW = 2
_CLASSES = str.maketrans(
    string.digits + string.ascii_uppercase + string.ascii_lowercase, "d" * 10 + "u" * 26 + "l" * 26, "+/_-="
)
_REFERENCE = re.compile(r"[$<{\[(~%]|\.{0,2}/|https?:|[A-Z]+(?:_[A-Z]+)+$|[\w.]+[(\[]|[\w/.-]*\.[a-z]{2,4}$")
_NOT_PASSWORDS = ("string", "required", "missing", "invalid", "incorrect", "expired", "correct", "optional")


class Redactor:
    """Remembers the secrets that it found, so that one repeated later without its label is caught too."""

    def __init__(self) -> None:
        self._found: dict[str, None] = {}

    def __call__(self, text: str) -> str:
        search = _search(text)
        for secret in search.secrets:
            if len(secret) >= 8 and not secret.isalpha() and len(self._found) < MAX_REMEMBERED:
                self._found[secret] = None
        text = search.redacted
        for secret in self._found:
            text = text.replace(secret, REDACTED)
        return text


def redact(text: str) -> str:
    return Redactor()(text)


@once_per_text
def _search(text: str) -> "_Search":
    return _Search(text)


class _Search:
    """What one text gives away by itself. `secrets` are those that only their label or place gave away."""

    def __init__(self, text: str) -> None:
        self.secrets: list[str] = []
        if any(hint in text for hint in _FORM_HINTS):
            text = _KNOWN_FORM.sub(REDACTED, text)
        text = self._hide_spans(text, unlabelled_in(text))
        pieces, done = [], 0
        for start, end in _stretches(text):
            pieces += [text[done:start], self._hide_labelled(text[start:end])]
            done = end
        text = "".join((*pieces, text[done:]))
        for key in sorted(keys_in(text), key=lambda key: (-len(key), key)):
            text = text if key in REDACTED else text.replace(key, REDACTED)
        self.redacted = _without_random_runs(text)

    def _hide_labelled(self, text: str) -> str:
        text = self._hide_spans(text, (*passwords_in(text), *values_in(text), *paired_in(text)))
        if any(hint in text for hint in _PLACE_HINTS):
            text = _BY_PLACE.sub(lambda match: self._hide(match, match[1]), text)
        return _BY_NAME.sub(self._hide_named, text)

    def _hide_spans(self, text: str, spans: Iterable[tuple[int, int]]) -> str:
        kept, done = [], 0
        for start, end in sorted(spans):
            # A claim is redacted again before it is stored, and the mark is no secret.
            if text[start:end] in REDACTED and REDACTED in text[max(0, start - 1) : end + 1]:
                continue
            if start >= done:
                self.secrets.append(text[start:end])
                kept += [text[done:start], REDACTED]
            done = max(done, end)
        return "".join((*kept, text[done:]))

    def _hide_named(self, match: re.Match[str]) -> str:
        label, value = match[1].lower(), match[2].strip("\"'`").rstrip(".)")
        if _REFERENCE.match(value):
            return match[0]
        is_password = "pass" in label
        assigned = label.endswith("=") and match[0][len(label)] != " "
        quoted = match[2][0] in "\"'" and label.endswith((":", "="))
        mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value) and " " not in value
        if (
            (mixed and len(value) >= (6 if is_password else 8))
            or ((assigned or label.startswith("--")) and (is_password or len(value) >= 8))
            or (quoted and (is_password or len(value) >= 16))
            or (is_password and _introduces(label, match) and _could_be_password(value, match))
            or (len(value) >= 20 and " " not in value and label.startswith(("bearer", "basic")))
        ):
            return self._hide(match, value)
        # The word taken for a value may itself be the next label.
        return match[0][: -len(match[2])] + _BY_NAME.sub(self._hide_named, match[2])

    def _hide(self, match: re.Match[str], secret: str) -> str:
        self.secrets.append(secret)
        before, _, after = match[0].rpartition(secret)
        return before + REDACTED + after


def _without_random_runs(text: str) -> str:
    """The runs are found in a mask of the text, which is much faster than trying a pattern at each character."""
    mask, kept, done = text.encode("ascii", "replace").translate(_IN_A_RUN), [], 0
    start = mask.find(b"\1" * _MIN_RUN)
    while start >= 0:
        if (run := _LONG_RUN.match(text, start)) and _is_random(run[0]):
            kept += [text[done:start], REDACTED]
            done = run.end()
        start = mask.find(b"\1" * _MIN_RUN, mask.find(b"\0", start) + 1 or len(mask))
    return "".join((*kept, text[done:]))


def _stretches(text: str) -> Iterator[tuple[int, int]]:
    """The lines that have a hint, each with those just below it. No other is searched for a label."""
    lower = text.lower()
    if len(lower) != len(text):
        yield 0, len(text)
        return
    lines = set()
    for hint in _HINTS:
        place = lower.find(hint)
        while place >= 0:
            lines.add(lower.rfind("\n", 0, place) + 1)
            place = lower.find(hint, lower.find("\n", place) + 1 or len(lower))
    start = end = 0
    for line in sorted(lines):
        if line > end:
            yield start, end
            start = line
        end, below = line, _LINES_BELOW + 1
        while below and end < len(text):
            end = lower.find("\n", end) + 1 or len(text)
            below -= not text.endswith("\\\n", 0, end)
    yield start, end


def _introduces(label: str, match: re.Match[str]) -> bool:
    """Whether a password's name is followed by its value: "password: X", "password is X", "with the password X"."""
    before = match.string[max(0, match.start() - 12) : match.start()].lower()
    return label.endswith((":", " is ")) or (len(label.split()) == 1 and bool(_WITH.search(before)))


def _could_be_password(value: str, match: re.Match[str]) -> bool:
    """Whether a value may be a password. A plain word must end the statement, unlike "password is stored here"."""
    ends = match[2].endswith(".") or match.string[match.end() : match.end() + 1] in ("", "\n", ",", ";")
    return ends and not value.endswith("ed") and len(value) >= 6 and value.lower() not in _NOT_PASSWORDS


def _is_random(run: str) -> bool:
    """Whether a word looks random. Names seldom alternate digits, capitals and small letters; hashes lack capitals."""
    classes = run[:200].translate(_CLASSES)
    switches = sum(map(classes.count, ("du", "dl", "ud", "ul", "ld", "lu")))
    return len(set(classes)) == 3 and switches > 0.42 * len(classes)
