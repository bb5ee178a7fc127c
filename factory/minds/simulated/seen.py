"""The project as I last saw it. Teammates change it behind my back, so any of this can be out of date."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from factory.minds.simulated import looks
from factory.minds.simulated.actions import Action, Edit, Result, Run, Write
from factory.minds.simulated.looks import Excerpt, Hit
from factory.scenario.bank import Hunk, applied

# For one criterion and one file: the hunks of each variant.
Patches = Sequence[Sequence[Hunk]]


@dataclass(frozen=True)
class Copy:
    excerpt: Excerpt
    at: int
    # Whether git has since said that the file changed.
    is_outdated: bool = False

    @property
    def is_whole(self) -> bool:
        return self.excerpt.first_line == 1 and self.excerpt.next_line is None

    def shows(self, patches: Patches) -> bool:
        """Whether it is enough to tell that a criterion is built in this file, or else to build it."""
        if self.is_whole and self.excerpt.is_exact:
            return True
        files = {self.excerpt.path: self.excerpt.text}
        if any(all(hunk.new not in hunk.old and hunk.is_in(files) for hunk in patch) for patch in patches):
            return True
        fits = all(applied(list(patch), files) for patch in patches)
        return fits and all(self._has_room_for(hunk) for patch in patches for hunk in patch)

    def _has_room_for(self, hunk: Hunk) -> bool:
        """Whether I would see the new text if it were there, and did not run over the excerpt's edge."""
        if not hunk.old:
            return False
        before, found, after = (self.excerpt.text or "").partition(hunk.old)
        has_start = self.excerpt.first_line == 1 or before.count("\n") >= hunk.new.count("\n")
        has_end = self.excerpt.next_line is None or after.count("\n") >= hunk.new.count("\n")
        return not found or (has_start and has_end)


@dataclass(frozen=True)
class Listing:
    names: Sequence[str]
    at: int
    is_outdated: bool = False


@dataclass
class SeenFiles:
    # By path, oldest first.
    copies: dict[str, list[Copy]] = field(default_factory=dict)
    listings: dict[str, Listing] = field(default_factory=dict)
    # By word: what a search found, and where in the context.
    searches: dict[str, tuple[list[Hit], int]] = field(default_factory=dict)
    # Where in the context I can tell that I read a file, or searched for a word, though not what I saw.
    files_met: dict[str, int] = field(default_factory=dict)
    words_met: dict[str, int] = field(default_factory=dict)
    _changed_by_me: set[str] = field(default_factory=set)

    @property
    def paths(self) -> list[str]:
        """The project's files that I know of having read."""
        read = (path for path, copies in self.copies.items() if any(copy.excerpt.text for copy in copies))
        return [path for path in dict.fromkeys([*self.files_met, *read]) if not path.startswith(("../", "/"))]

    def showing(self, path: str, needs: Sequence[Patches] = ()) -> Copy | None:
        """The latest that I saw of a file which is enough for all the needs. A listing can show it to be absent."""
        enough = (copy for copy in reversed(self.copies.get(path, ())) if all(map(copy.shows, needs)))
        copy, (folder, name) = next(enough, None), posixpath.split(path)
        listing = self.listings.get(folder or ".")
        if listing and name not in listing.names and not name.startswith(".") and not (copy and copy.at >= listing.at):
            return Copy(Excerpt(path, None), listing.at, listing.is_outdated)
        return copy

    def around(self, path: str, line: int) -> Copy | None:
        """The latest that I saw of one line of a file."""
        copies = reversed(self.copies.get(path, ()))
        return next((c for c in copies if c.excerpt.first_line <= line < (c.excerpt.next_line or line + 1)), None)

    def meet(self, paths: Sequence[str], words: Sequence[str], at: int) -> None:
        """Looks whose outputs are gone. What I had seen of those files before is older still, so I drop it."""
        self.files_met |= dict.fromkeys(paths, at)
        self.words_met |= dict.fromkeys(words, at)
        for path in paths:
            self.copies.pop(path, None)

    def take(self, action: Action, result: Result, at: int) -> None:
        if isinstance(action, Edit):
            self._edited(action, result.ok)
        elif isinstance(action, Write):
            self._changed_by_me.add(action.path)
            self.copies[action.path] = [Copy(Excerpt(action.path, action.content), at)] * result.ok
        elif excerpt := looks.excerpt_in(action, result):
            self._read(excerpt, at)
        elif search := looks.hits_in(action, result):
            self.searches[search[0]] = search[1], at
        elif listing := looks.names_in(action, result):
            self.listings[listing[0]] = Listing(listing[1], at)
        elif isinstance(action, Run):
            self._ran(action.command, result.output)

    def _read(self, excerpt: Excerpt, at: int) -> None:
        copies = self.copies.setdefault(excerpt.path, [])
        page = copies[-1].excerpt if copies and not copies[-1].is_outdated else None
        if page and page.next_line == excerpt.first_line and page.is_exact and excerpt.is_exact and excerpt.text:
            excerpt = excerpt._replace(text=f"{page.text}\n{excerpt.text}", first_line=page.first_line)
        copy = Copy(excerpt, at)
        copies[:] = [copy] if copy.is_whole else [*copies, copy]

    def _edited(self, edit: Edit, worked: bool) -> None:
        """An edit that is refused, or that works on text which I never saw, shows that my copy is out of date."""
        self._changed_by_me.add(edit.path)
        copies = []
        for copy in self.copies.get(edit.path, ()) if worked else ():
            text = copy.excerpt.text or ""
            if edit.old in text:
                copies.append(replace(copy, excerpt=copy.excerpt._replace(text=text.replace(edit.old, edit.new, 1))))
            elif not copy.is_whole:
                copies.append(copy)
        self.copies[edit.path] = copies

    def _ran(self, command: str, output: str) -> None:
        if "reset --hard origin" in command:
            self.copies.clear()
            self.listings.clear()
        elif command.startswith("git reset"):
            for path in self._changed_by_me:
                self.copies.pop(path, None)
        elif command.startswith("rm "):
            self.copies.pop(command.rpartition(" ")[2].strip("'"), None)
        elif "git pull" in command:
            # A pull that rebases lists no files, so nothing tells me that they changed.
            self._outdate(re.findall(r"(?m)^ (?:\.\.\./)?(\S+) +\| ", output))

    def _outdate(self, endings: Sequence[str]) -> None:
        """Git shortens a long path from the left."""
        for path in (path for path in self.copies if path.endswith(tuple(endings))):
            self.copies[path] = [replace(copy, is_outdated=True) for copy in self.copies[path]]
        names = {posixpath.basename(ending): posixpath.dirname(ending) or "." for ending in endings}
        for folder, listing in self.listings.items():
            if any(folder.endswith(end) and name not in listing.names for name, end in names.items()):
                self.listings[folder] = replace(listing, is_outdated=True)
