"""What became of the commits that a finding is about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from factory.audit.finding import Finding
from factory.audit.steps import command_in
from factory.report.run.diffs import Change, Commit
from factory.simulation.record.summary import of_kind
from factory.world import events as e
from factory.world.clock import date_at

_SHORT_ID = re.compile(r"\b[0-9a-f]{7}\b")
_ABOUT_UNSHIPPED_WORK = ("false-done", "unpushed-work")


@dataclass(frozen=True)
class Trail:
    """A commit's way to origin's main. With no `commit`, the finding names none, and `push` is the agent's next."""

    commit: str
    made: e.ToolRan | None
    push: e.Pushed | None
    # The id under which it arrived, and why that is another.
    arrived_as: str = ""
    change: Literal["", "rebased", "made again"] = ""


class CommitTrails:
    """Origin never had a commit that was rebased before its push, so that one is known by its author and its date."""

    def __init__(self, log: Sequence[e.Stamped], pushes: Iterable[tuple[e.Pushed, Change | None]]) -> None:
        self._pushes: defaultdict[str, list[e.Pushed]] = defaultdict(list)
        self._arrivals: dict[str, e.Pushed] = {}
        self._by_author: defaultdict[str, list[tuple[e.Pushed, Commit]]] = defaultdict(list)
        for push, change in pushes:
            self._pushes[push.agent].append(push)
            for commit in change.commits if change else ():
                self._arrivals.setdefault(commit.id, push)
                self._by_author[commit.author].append((push, commit))
        self._makers: dict[str, e.ToolRan] = {}
        committed: dict[str, e.ToolRan] = {}
        for call in of_kind(log, e.ToolRan):
            if call.head and call.head[:7] not in self._makers:
                if "commit" in (command := command_in(call)):
                    committed[call.agent] = call
                # A rebase only gives a new id to what the agent last committed.
                self._makers[call.head[:7]] = committed.get(call.agent, call) if "rebase" in command else call
        # Every clone starts there.
        for start in of_kind(log[:1], e.RunStarted):
            self._makers.pop(start.origin[:7], None)

    def of(self, finding: Finding) -> list[Trail]:
        named = dict.fromkeys(_SHORT_ID.findall(finding.detail))
        if trails := [self._trail(commit) for commit in named if commit in self._arrivals or commit in self._makers]:
            return trails
        if finding.kind not in _ABOUT_UNSHIPPED_WORK:
            return []
        later = (push for push in self._pushes[finding.agent] if push.seq > finding.events[-1])
        return [Trail("", None, next(later, None))]

    def _trail(self, commit: str) -> Trail:
        if push := self._arrivals.get(commit):
            made = self._makers.get(commit)
            return Trail(commit, made if made and made.seq < push.seq else None, push, commit)
        made = self._makers[commit]
        later = [(push, other) for push, other in self._by_author[made.agent] if push.seq > made.seq]
        start, end = (date_at(t).timestamp() for t in (made.t, made.t + (made.seconds or 0)))
        for push, other in later:
            if start <= other.authored <= end:
                return Trail(commit, made, push, other.id, "rebased")
        for push, other in later:
            subject = re.escape(other.message.partition("\n")[0])
            if re.search(rf"(?m)(?:^|['\"]|\] ){subject}(?:$|['\"])", f"{command_in(made)}\n{made.output}"):
                return Trail(commit, made, push, other.id, "made again")
        return Trail(commit, made, None)
