"""Whether two rules or preferences say the same, say the opposite, or have nothing to do with each other."""

import re
from dataclasses import dataclass

from factory.memory.words import terms
from factory.transcript.repeats import once_per_text

CHANGED = re.compile(
    r"(?i)\b(?:now|no longer|any ?more|instead|actually|moved|switched|changed|migrated|going forward)\b"
)
_NEGATED = re.compile(r"\b(?:never|not|no longer|\w+n['\u2019]t|dont|avoid|stop|stopped|hate|dislike)\b", re.IGNORECASE)
_RATHER_THAN = re.compile(r"\b(?:over|instead of|rather than)\b|(?:,|\band|\bbut) (?:not|never)\b", re.IGNORECASE)
_FILLER = frozenset(
    terms(
        """always never please must prefer want like use remember make sure now actually instead rather longer
        going forward future avoid stop hate dislike dont ever really anymore oh pls plz btw fyi yeah nope"""
    )
)
_OF_SAYING = frozenset(terms("rule preference instruction requirement convention need earlier"))
# Choices that exclude each other wherever they come up.
_CHOICES = (
    *("tabs spaces", "single double", "dark light", "npm pnpm yarn", "rebase merge", "short long"),
    *("metric imperial", "ascending descending", "day month year", "uppercase lowercase"),
)
_RIVALS = [frozenset(terms(choices)) for choices in _CHOICES]


@dataclass(frozen=True)
class Meaning:
    """What a rule or a preference is for and against, as terms."""

    favoured: frozenset[str]
    rejected: frozenset[str]
    negated: bool

    def agrees_with(self, other: "Meaning") -> bool:
        smaller, larger = sorted((self.favoured, other.favoured), key=len)
        close = bool(smaller) and smaller <= larger and len(smaller) >= 0.75 * len(larger)
        return close and self.negated == other.negated

    def overturns(self, old: "Meaning") -> bool:
        shared = self.favoured & old.favoured
        gained, lost = self.favoured - shared, old.favoured - shared
        if self.negated != old.negated:
            return bool(shared) and len(shared) >= 0.75 * len(self.favoured | old.favoured)
        if self.negated or not lost:
            return False
        if self.rejected & lost and (old.rejected & gained or len(lost - self.rejected) <= 1):
            return True
        if any(rivals & gained and rivals & lost for rivals in _RIVALS):
            return len(gained) == 1 or len(lost) == 1
        swapped = len(gained) == len(lost) == 1 and len(shared) >= 2
        return swapped and all(term.isdigit() for term in gained | lost)

    @property
    def topics(self) -> list[str]:
        """The terms under which a rule that agrees or disagrees would be found."""
        own = self.favoured | self.rejected
        return sorted(own.union(*(rivals for rivals in _RIVALS if rivals & own)))


def content_of(text: str) -> frozenset[str]:
    """The terms that say what a text is about, without those that only make it an instruction."""
    return frozenset(terms(text)) - _FILLER - _OF_SAYING


def rival_of(word: str) -> str | None:
    """The other of two choices that exclude each other."""
    pairs = (pair for choices in _CHOICES if len(pair := choices.split()) == 2 and word in pair)
    return next((pair[1 - pair.index(word)] for pair in pairs), None)


@once_per_text
def meaning_of(text: str) -> Meaning:
    first, *rest = _RATHER_THAN.split(text, maxsplit=1)
    favoured, rejected = (frozenset(terms(part)) - _FILLER for part in (first, "".join(rest)))
    return Meaning(favoured, rejected, bool(_NEGATED.search(first)))
