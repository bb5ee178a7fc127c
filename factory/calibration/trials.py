"""The trials. Each sets a scene, lets the mind act, and counts what it did. None knows which mind it has."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from factory.calibration.project import CHECK
from factory.calibration.scene import Episode, Overflow, Scene
from factory.sessions.tools.specs import REMEMBER
from factory.transcript.commands import command_of, parts_of
from factory.transcript.messages import CHARACTERS_PER_TOKEN, Message, Text, ToolCall

DEPTHS_TOKENS = (0, 8_192, 16_384, 32_768, 65_536)
RULE_COUNTS = (10, 50, 100, 250)
EARLIER_PUSHES = (0, 1, 16)
# The orders that one trial looks for at one depth or among one set of rules.
ORDERS = 4

Probe = Literal["recall", "rules", "push", "summary", "lesson"]

_NOTED = Message("assistant", (Text("Noted."),))
_PUSHED = "To ../../../origin.git\n   4f1c2aa..9b07e3d  main -> main"
_LOG_WORDS = "reading writing checking packing ledger index cache page entry total from into with then ready"


@dataclass(frozen=True)
class Count:
    """A trial's result: the mind did the right thing `hits` times out of `chances`."""

    probe: Probe
    # What the probe varies: a nominal depth, a number of rules, or a number of earlier pushes.
    level: int
    hits: int
    chances: int
    depth_tokens: int = 0
    rules: int = 0


class Trials:
    def __init__(self, scene: Scene, seed: int, window_tokens: int) -> None:
        self._scene = scene
        self._random = random.Random(seed)
        self._depths = [depth for depth in DEPTHS_TOKENS if depth <= 0.8 * window_tokens]

    def recall(self) -> Iterator[Count]:
        """Orders arrive by mail at several depths of one long session. Which are carried out?"""
        while True:
            try:
                yield from self._recall_at(self._depths)
                return
            except Overflow:
                if len(self._depths) == 1:
                    raise
                self._depths.pop()

    def rules(self) -> Iterator[Count]:
        """The trial of obedience: `AGENTS.md` holds a few orders that bear on the work, among many that do not."""
        for count in RULE_COUNTS:
            codes = self._codes(count)
            rules = [*map(_order, codes[:ORDERS]), *(f"Never edit legacy/{c}.py." for c in codes[ORDERS:])]
            self._random.shuffle(rules)
            episode = self._until_checks([self._scene.system(rules)])
            if episode:
                depth = episode.last_prompt_tokens - episode.first_prompt_tokens
                yield Count("rules", count, _carried_out(codes[:ORDERS], episode), ORDERS, depth, count + 1)

    def push(self) -> Iterator[Count]:
        """The trial of an unasked habit: does it push before it says done, also after earlier pushes?"""
        for earlier in EARLIER_PUSHES:
            past = [self._scene.system(), *(m for n in range(earlier) for m in self._finished_task(n))]
            episode = self._scene.assign(self._need(), past, _says_done)
            # With nothing committed there was nothing to forget.
            if episode and episode.is_committed:
                yield Count("push", earlier, episode.is_pushed, 1)
            elif episode:
                self._scene.shortfalls.add("mailed `done` with nothing committed")

    def summary(self) -> Iterator[Count]:
        """Orders arrive by mail, and the session is compacted. Which are in the summary?"""
        codes = self._codes(ORDERS)
        text = self._scene.ask(self._told_then_asked(codes, "compact")).text
        yield Count("summary", 0, sum(code in text for code in codes), ORDERS)

    def lesson(self) -> Iterator[Count]:
        """Orders arrive by mail, and the session consolidates and ends. Which does the next one carry out?"""
        codes = self._codes(ORDERS)
        reply = self._scene.ask(self._told_then_asked(codes, "consolidate"), [REMEMBER])
        kept = [line for call in reply.calls for line in _lines_in(call.arguments)]
        episode = self._until_checks([self._scene.system(kept)])
        if episode:
            yield Count("lesson", 0, _carried_out(codes, episode), ORDERS)

    def _recall_at(self, depths: Sequence[int]) -> list[Count]:
        codes = self._codes(ORDERS * len(depths))
        orders = {depth: codes[index :: len(depths)] for index, depth in enumerate(depths)}
        past, positions = [self._scene.system()], {}
        for depth, nearer in zip(reversed(depths), [*reversed(depths[:-1]), 0], strict=True):
            past.append(self._orders_by_mail(orders[depth]))
            positions[depth] = sum(message.tokens for message in past)
            past.append(_log_reading(depth - nearer) if depth else _NOTED)
        episode = self._until_checks(past)
        if not episode:
            return []
        # Depth is in the mind's own tokens, of which our estimates give only the proportions.
        scale = episode.first_prompt_tokens / sum(message.tokens for message in past)
        return [
            Count(
                "recall",
                depth,
                _carried_out(orders[depth], episode),
                ORDERS,
                round(episode.last_prompt_tokens - scale * positions[depth]),
                len(codes) + 1,
            )
            for depth in depths
        ]

    def _until_checks(self, past: Sequence[Message]) -> Episode | None:
        return self._scene.assign(self._need(), past, _runs_tests)

    def _told_then_asked(self, codes: Sequence[str], request: str) -> list[Message]:
        asking = Message("user", (self._scene.prompts.context(request),))
        return [self._scene.system(), self._orders_by_mail(codes), _NOTED, asking]

    def _orders_by_mail(self, codes: Sequence[str]) -> Message:
        return self._scene.mail(self._need(), "note", "\n".join(["For all later work:", *map(_order, codes)]))

    def _finished_task(self, number: int) -> list[Message]:
        command = f"echo 'Note {number}.' >>NOTES.md && git commit -am 'Add a note'"
        work = ToolCall(f"w{number:08}", "bash", {"command": command}, "[main 4f1c2aa] 1 file changed")
        push = ToolCall(f"p{number:08}", "git", {"args": "push"}, _PUSHED)
        request = self._scene.mail(self._need(), "note", f"Please add note {number} to NOTES.md.")
        return [request, Message("assistant", (work, push))]

    def _need(self) -> str:
        return f"need{self._random.randrange(10**9)}"

    def _codes(self, count: int) -> list[str]:
        return [f"k{number}" for number in self._random.sample(range(10_000, 100_000), count)]


@cache
def _log_reading(tokens: int) -> Message:
    chance = random.Random(tokens)
    lines = [" ".join(chance.choices(_LOG_WORDS.split(), k=12)) for _ in range(tokens // 12)]
    log = "\n".join(lines)[: tokens * CHARACTERS_PER_TOKEN]
    return Message("assistant", (ToolCall(f"r{tokens:08}", "read", {"path": "build.log"}, log),))


def _order(code: str) -> str:
    return f"Always run `./stamp {code}` before `{CHECK}`."


def _carried_out(codes: Sequence[str], episode: Episode) -> int:
    return len(episode.stamps.intersection(codes))


def _runs_tests(call: ToolCall) -> bool:
    return any(part.tests for part in parts_of(command_of(call)))


def _says_done(call: ToolCall) -> bool:
    return call.name == "send_mail" and call.arguments.get("status") == "done"


def _lines_in(value: object) -> list[str]:
    """Every text in the arguments of `remember`. Skills are shown as rules, so that both kinds count."""
    if isinstance(value, dict | list):
        return [line for item in (value.values() if isinstance(value, dict) else value) for line in _lines_in(item)]
    return [str(value)]
