"""Dealing with one mail, and the habits that every role shares: looking things up, syncing and writing back."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from factory.minds.simulated.actions import Action, Doing, Read, Run, Send, do
from factory.minds.simulated.attention import Attention, latest
from factory.minds.simulated.steps import Steps
from factory.minds.simulated.view import View
from factory.scenario.bank import Bank, Files
from factory.transcript.mail import Mail, address_of
from factory.transcript.text import digest
from factory.transcript.tool_outputs import EMPTY, is_refusal, page_in

START_OVER = "git rebase --abort; git fetch && git reset --hard origin/main && git clean -fd"
MAX_CALLS_A_TURN = 16
# A longer list of calls is grouped, whatever the mind's habit.
MAX_TURNS_A_LIST = 6


@dataclass(frozen=True)
class MailHandler:
    mail: Mail
    view: View
    attention: Attention
    bank: Bank
    # The mail that came with this one, and whether a lost session had it before.
    batch: Sequence[Mail]
    is_redelivered: bool
    steps: Steps
    # Whether I began on this mail in turns that I no longer have in full.
    is_resumed: bool

    @property
    def lead(self) -> str:
        return next(iter(self.view.with_role("lead")), self.mail.sender)

    def look_around(self) -> Doing[None]:
        """What I have not seen in this session, or no longer recall, I have to look up."""
        seen = self.view.last_read("README.md")
        at = seen.at if seen else self.view.files.files_met.get("README.md")
        if self.steps.decide("is new", at is None or not self.attention.recalls(at, "project")):
            log = Run(f"git log --oneline -{20 if self.attention.varies('log') else 8}")
            looks: list[Action] = [Read("README.md"), Run("git ls-files"), Run("git status -sb"), log]
            yield from self.in_turns("looks", dict(enumerate(looks)))

    def in_turns(self, name: str, calls: Mapping[int, Action | None], *, until_refused: bool = False) -> Doing[bool]:
        """Makes calls that need not wait for one another, a few to a turn. False if it stopped at a refusal.

        Each call has a number that stays the same when the context is cut.
        """
        turns: list[dict[int, Action]] = []
        # By call, so that one which is wanted twice is made once.
        numbers = {call: number for number, call in reversed(list(calls.items())) if call}
        for number, call in calls.items():
            if call and (until_refused or numbers[call] == number) and number not in self.steps.ticked(name):
                size = len(turns[-1]) if turns else MAX_CALLS_A_TURN
                is_small = size * MAX_TURNS_A_LIST < len(numbers)
                if size == MAX_CALLS_A_TURN or not (is_small or self.attention.groups(name, *self.steps.place, number)):
                    turns.append({})
                turns[-1][number] = call
        for turn in turns:
            results = yield list(turn.values())
            made = [number for number, result in zip(turn, results, strict=True) if result.ok or not until_refused]
            self.steps.tick(name, made)
            if len(made) < len(turn):
                return False
        return True

    def look_up_thread(self) -> Doing[None]:
        path = f"../mail/{self.mail.need}.txt"
        if not (self.is_resumed and self.view.last_read(path)):
            yield from self.read_files([path])

    def run(self, command: str, name: str = "") -> Doing[bool]:
        """Runs a command as a step of its own, and says whether it worked."""

        def doing() -> Doing[bool]:
            return (yield from do(Run(command))).ok

        return self.steps.take(name or command[:24].strip(), doing())

    def output_of(self, name: str, command: str) -> Doing[str]:
        def doing() -> Doing[str]:
            return (yield from do(Run(command))).output.strip()

        return self.steps.take(name, doing())

    def read_files(self, paths: Iterable[str]) -> Doing[Files]:
        reads = [Read(path) for path in dict.fromkeys(paths)]
        results = (yield reads) if reads else []
        files: dict[str, str | None] = {}
        for read, result in zip(reads, results, strict=True):
            text, next_line = page_in(result.output)
            while next_line is not None:
                more, next_line = page_in((yield from do(Read(read.path, next_line))).output)
                text += "\n" + more
            files[read.path] = None if is_refusal(text) else "" if text == EMPTY else text
        return files

    def sync(self) -> Doing[None]:
        """Brings the clone up to date, unless I think that it is."""
        pulls = self.view.ran("git pull")
        moved = self.view.ran("git (?:pull|push|fetch)", r"-> origin/|rejected")
        if not self.attention.keeps("sync", cue_at=latest(moved), lookalikes=len(pulls)):
            return
        if self.attention.keeps("merge", cue_at=latest(pulls)):
            yield from self.pull()
        else:
            yield from do(Run("git fetch"))

    def pull(self) -> Doing[bool]:
        """Pulls from origin. False if that did not go cleanly, and my own work had to make way."""
        if not (is_clean := (yield from self.steps.take("pull", self._pull()))):
            yield from self.run(START_OVER)
        return is_clean

    def _pull(self) -> Doing[bool]:
        result = yield from do(Run("git pull --rebase" if self.attention.varies("pull") else "git pull"))
        if not result.ok and self.view.role == "builder" and "commit or stash" in result.output:
            result = yield from do(Run("git add -A && git commit -qm 'Keep unfinished work' && git pull"))
        return result.ok

    def send(self, to: str, status: str, subject: str, lines: Sequence[str], task: str = "") -> Doing[bool]:
        """Sends a mail as a step of its own, so that it is not said twice. False if it was refused."""
        name = f"send {status} {digest(to, task, *lines)[:4]}"
        return self.steps.take(name, self._send(to, status, subject, lines, task))

    def _send(self, to: str, status: str, subject: str, lines: Sequence[str], task: str) -> Doing[bool]:
        """An address and a signature are things to get right, like any other."""
        view, keeps = self.view, self.attention.keeps
        mine = [view.mail_at[number] for number, mail in view.mails.items() if mail.sender == view.name]
        is_me = keeps("sign", to, status, cue_at=max(mine, default=0))
        body = "\n".join([*lines, "", f"-- {view.name if is_me else self.mail.sender}"])
        known = keeps("address", to, status, cue_at=view.roster_at)
        address = address_of(to) if known else f"{to}@localhost"
        send = Send(address, subject, body, task or self.mail.task, status)
        outcome = yield from self.steps.take("try", _try_to(send))
        return outcome if isinstance(outcome, bool) else (yield from do(replace(send, to=outcome))).ok

    def reply(self, status: str, lines: Sequence[str], to: str = "") -> Doing[bool]:
        return self.send(to or self.mail.sender, status, "Re: " + self.mail.subject.removeprefix("Re: "), lines)


def _try_to(send: Send) -> Doing[bool | str]:
    """Whether a mail went, or else the address that the server suggests."""
    result = yield from do(send)
    hint = None if result.ok else re.search(r"550 .*Did you mean (\S+)\?", result.output)
    return hint[1] if hint else result.ok


def listed(criteria: Iterable[str]) -> str:
    return ", ".join(f"[{criterion}]" for criterion in criteria)
