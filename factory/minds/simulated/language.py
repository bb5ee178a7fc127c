"""How the mind reads a command's error."""

import re
from functools import lru_cache

from factory.english.overlap import words

_ERROR = re.compile(r"(?i)^\s*(?:E\s+)?(?:[\w.]*(?:error|exception|exit)\w*|fatal)\b[^:\n]{0,20}: *\S")
_NOT_THE_CAUSE = re.compile(r"ERROR: \w+ \(|Failed to import test module|AssertionError")


@lru_cache(maxsize=1024)
def error_line(output: str) -> str:
    """The line that gives a failure's cause. Empty when only assertions failed."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    causes = [line for line in lines if _ERROR.match(line) and not _NOT_THE_CAUSE.search(line)]
    if causes or "assert" in output.lower():
        return causes[-1][:300] if causes else ""
    return lines[-2][:300] if len(lines) > 1 else ""


def rare_words(error: str, count: int = 3) -> list[str]:
    """The words of an error that are best to search for: codes first, then the longest."""
    candidates = [word for word in words(error) if len(word) >= 4]
    return sorted(candidates, key=lambda word: (word.isalpha(), -len(word)))[:count]
