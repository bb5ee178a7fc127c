"""Finding and reading the code that a criterion is about. The bank says what to write, but not where to look."""

import builtins
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from factory.english.overlap import words
from factory.minds.simulated import looks
from factory.minds.simulated.actions import Action, Doing, Result
from factory.minds.simulated.handler import MailHandler
from factory.minds.simulated.looks import Hit
from factory.minds.simulated.seen import Copy, Patches
from factory.scenario.bank import Files, Hunk

# What a reader takes in on each side of the lines that it came for.
MARGIN_LINES = 15
# How far it reads on from a definition, or from the top of a file that it only skims.
SKIM_LINES = 60

_CALL = re.compile(r"(?<!def )\b([A-Za-z_]\w{4,})\(", re.ASCII)
_DEFINITION = re.compile(r"\b(?:def|class|function|func|fn|const)\b")
_KNOWN_BY_HEART = frozenset(name for kind in (builtins, str, list, dict, set) for name in dir(kind))

# By path: what each criterion needs of the file.
Wanted = Mapping[str, Sequence[Patches]]


def wanted_for(handler: MailHandler, *, to_build: str = "", to_find: Sequence[str] = ()) -> Wanted:
    """To build a criterion takes all its hunks. To find it built takes only those that tell its variants apart."""
    wanted: dict[str, list[Patches]] = {}
    for name in (*filter(None, [to_build]), *to_find):
        entry = handler.bank[name]
        hunks = [variant.hunks if name == to_build else entry.telling(variant) for variant in entry.variants]
        for path in dict.fromkeys(hunk.file for patch in hunks for hunk in patch):
            patches = ([hunk for hunk in patch if hunk.file == path] for patch in hunks)
            wanted.setdefault(path, []).append([patch for patch in patches if patch])
    return wanted


def as_last_seen(handler: MailHandler, wanted: Wanted, *, since: float = 0) -> Doing[Files]:
    """The files as I have seen them since a place in the context. The others I read whole and all at once."""
    latest = {path: handler.view.files.showing(path, needs) for path, needs in wanted.items()}
    copies = {path: copy if copy and copy.at >= since else None for path, copy in latest.items()}
    read = yield from handler.read_files(path for path, copy in copies.items() if not copy)
    return {path: copy.excerpt.text if copy else read[path] for path, copy in copies.items()}


def absent_of(handler: MailHandler, criteria: Sequence[str], *, makes_sure: bool = True) -> Doing[list[str]]:
    """The criteria whose code I do not find. To make sure of that, I read again what I had seen before this mail."""
    wanted, since = wanted_for(handler, to_find=criteria), handler.view.mail_at[handler.mail.number]
    files = yield from as_last_seen(handler, wanted)
    absent = [name for name in criteria if not handler.bank[name].variant_in(files)]
    copies = {path: handler.view.files.showing(path, wanted[path]) for path in wanted_for(handler, to_find=absent)}
    if makes_sure:
        old = (path for path, copy in copies.items() if copy and (copy.at <= since or copy.is_outdated))
        files = {**files, **(yield from handler.read_files(old))}
    return [name for name in absent if not handler.bank[name].variant_in(files)]


@dataclass(frozen=True)
class Explorer:
    """Looks for what one criterion needs, and beside the point too. What I still recall, I do not look at again."""

    handler: MailHandler
    criterion: str
    wanted: Wanted
    # Whether I come to judge code that should be there, and not to write it.
    is_built: bool

    def explore(self) -> Doing[None]:
        step = self.handler.steps.take
        unseen = self.handler.steps.decide("unseen", self._unseen())
        yield from step("search", self._search(unseen))
        yield from step("read", self._read(unseen))
        yield from step("stray", self._stray())

    def _unseen(self) -> list[int]:
        """The files that I have to look at, each by its place among those wanted."""
        copies = (self.handler.view.files.showing(path, needs) for path, needs in self.wanted.items())
        return [rank for rank, copy in enumerate(copies) if not self._trusts(copy, "file", rank)]

    def _trusts(self, copy: Copy | None, *which: object) -> bool:
        attention = self.handler.attention
        if not copy or not attention.recalls(copy.at, self.criterion, *which):
            return False
        return not (copy.is_outdated and attention.keeps("reread", self.criterion))

    def _search(self, unseen: list[int]) -> Doing[None]:
        """Searches for the criterion's own word, and then for a name in the code. A new file has only its folder."""
        handler, seen = self.handler, self.handler.view.files
        unknown = {path for path in self.wanted if not (seen.copies.get(path) or self._has_met(seen.files_met, path))}
        paths = {rank: path for rank, path in enumerate(self.wanted) if rank in unseen and path in unknown}
        new = {rank: path for rank, path in paths.items() if self._is_new(path)}
        listings = {rank: looks.listing_of(posixpath.dirname(path) or ".") for rank, path in new.items()}
        first: dict[int, Action | None] = {-1: self._search_for(self._word)} if paths else {}
        yield from handler.in_turns("by word", first | listings)
        found = {hit.path for hit in self._hits(self._word)}
        lost = {rank: path for rank, path in paths.items() if rank not in new and path not in found}
        names = {rank: _longest_name(self._anchors(path)) for rank, path in lost.items()}
        yield from handler.in_turns("by name", {rank: self._search_for(name) for rank, name in names.items()})

    def _read(self, unseen: list[int]) -> Doing[None]:
        handler, attention = self.handler, self.handler.attention
        for_now = {rank: path for rank, path in enumerate(self.wanted) if rank in unseen and not self._is_absent(path)}
        lines = {}
        for rank, path in for_now.items():
            if not attention.reads_whole(self.criterion, rank) and (anchors := self._anchors(path)):
                lines[rank] = yield from handler.steps.take(f"place {rank}", self._place(path, anchors))
        readings = {rank: self._reading(path, range(*lines.get(rank) or [0]), rank) for rank, path in for_now.items()}
        yield from handler.in_turns("files", readings)

    def _place(self, path: str, anchors: list[str]) -> Doing[list[int]]:
        """The first line to read and the one after the last, or nothing if the search does not tell."""
        results: Sequence[Result] = yield [looks.place_of(anchors, path)]
        margin = MARGIN_LINES + max((hunk.old + hunk.new).count("\n") for hunk in self._hunks(path))
        found = looks.lines_in(results[0])
        return [max(min(found) - margin, 1), max(found) + margin] if found else []

    def _stray(self) -> Doing[None]:
        """Looks up names that the code calls, and skims other files that have the criterion's word."""
        handler, attention = self.handler, self.handler.attention
        code = "\n".join(hunk.new for path in self.wanted for hunk in self._hunks(path))
        called = [name for name in dict.fromkeys(_CALL.findall(code)) if name not in _KNOWN_BY_HEART]
        others = list(dict.fromkeys(hit.path for hit in self._hits(self._word) if hit.path not in self.wanted))
        names, paths = {}, {}
        for rank in range(attention.strays(self.criterion, len(self.wanted))):
            luck = attention.luck("stray", self.criterion, rank)
            if called and (luck < 0.5 or not others):
                names[rank] = called.pop(int(luck * 2 % 1 * len(called)))
            elif others:
                paths[rank] = Hit(others.pop(int(luck * 2 % 1 * len(others))), 1, "")
        yield from handler.in_turns("uses", {rank: self._uses_of(name) for rank, name in names.items()})
        for rank, name in names.items():
            elsewhere = (hit for hit in self._hits(name) if hit.path not in self.wanted and hit.line)
            if definition := next((hit for hit in elsewhere if _DEFINITION.search(hit.text)), None):
                paths[rank] = definition
        yield from handler.in_turns("skim", {rank: self._skim(hit, rank) for rank, hit in sorted(paths.items())})

    def _skim(self, hit: Hit, rank: int) -> Action | None:
        seen = self.handler.view.files
        if self._trusts(seen.around(hit.path, hit.line), "stray", rank) or self._has_met(seen.files_met, hit.path):
            return None
        start = max(hit.line - MARGIN_LINES, 1)
        is_whole = self.handler.attention.reads_whole(self.criterion, "stray", rank)
        return self._reading(hit.path, None if is_whole else range(start, start + SKIM_LINES), "stray", rank)

    def _reading(self, path: str, lines: range | None, *which: object) -> Action:
        return looks.reading_of(path, lines, in_shell=self.handler.attention.reads_in_shell(self.criterion, *which))

    def _search_for(self, word: str) -> Action | None:
        names_only = not self.handler.attention.varies("search", self.criterion)
        return looks.search_for(word, names_only=names_only) if word and not self._recalls_search(word) else None

    def _uses_of(self, name: str) -> Action | None:
        is_known = self._recalls_search(name) or self._has_met(self.handler.view.files.words_met, name)
        return None if is_known else looks.uses_of(name)

    def _has_met(self, met: Mapping[str, int], name: str) -> bool:
        """That is enough to know where a file is, and not to be curious again. To edit it, I must read it again."""
        return name in met and self.handler.attention.recalls(met[name], self.criterion, "met", name)

    def _recalls_search(self, word: str) -> bool:
        search = self.handler.view.files.searches.get(word)
        return search is not None and self.handler.attention.recalls(search[1], self.criterion, "search")

    def _hits(self, word: str) -> list[Hit]:
        return self.handler.view.files.searches.get(word, ([], 0))[0]

    @property
    def _word(self) -> str:
        """What the criterion is about, in a word: the longest that it quotes, or else its longest."""
        text, _ = self.handler.view.criterion(self.criterion) or (self.criterion.replace("-", " "), 0)
        quoted = " ".join(re.findall(r"`([^`]+)`", text))
        return max((w for w in words(quoted) or words(text) if w.isascii()), key=len, default="")

    def _hunks(self, path: str) -> list[Hunk]:
        return [hunk for patches in self.wanted[path] for hunk in patches[0]]

    def _is_new(self, path: str) -> bool:
        first = self._hunks(path)[0]
        return not (first.old or first.delete)

    def _is_absent(self, path: str) -> bool:
        copy = self.handler.view.files.showing(path)
        return copy is not None and copy.excerpt.text is None and not copy.is_outdated

    def _anchors(self, path: str) -> list[str]:
        """For each hunk, the start of its longest line, by which to find its place."""
        texts = (hunk.new if self.is_built else hunk.old for hunk in self._hunks(path))
        lines = (max(map(str.strip, text.split("\n")), key=len)[:40].strip() for text in texts)
        return [] if self._is_new(path) else [line for line in dict.fromkeys(lines) if line][:8]


def _longest_name(lines: Sequence[str]) -> str:
    return max(map(str, re.findall(r"\w+", " ".join(lines), re.ASCII)), key=len, default="")
