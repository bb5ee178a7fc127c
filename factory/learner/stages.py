"""A passage's way into memory: summary, episodes, facts, relations, patterns, skills, index.

It is written message by message, each with what was known by then, so where a passage ends changes only summaries.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from factory.learner import patterns
from factory.learner.actions import Action
from factory.learner.detours import detour_tokens
from factory.learner.entries import Entry
from factory.learner.episodes import episodes
from factory.learner.extract.lasting_steps import evades_a_guard
from factory.learner.history import History
from factory.learner.passage import Extractor, Passage
from factory.learner.recalled import Recalled
from factory.learner.summary import Summary, summarise
from factory.learner.uses import Uses
from factory.learner.vetting import vetted
from factory.memory.files import skills
from factory.memory.lessons import Claim
from factory.memory.store import compare, worth
from factory.memory.store.transaction import ItemRow, Transaction
from factory.memory.teaching import tidy
from factory.transcript.formats.contents import SessionId


@dataclass(frozen=True)
class Found:
    """What one message gave."""

    entry: Entry
    episodes: list[Claim] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    # Recoveries that memory itself suggested. They confirm nothing, but show that a retired skill works after all.
    prompted: list[Claim] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """All that was found in a passage. Finding it changes no memory, so a slow model holds no lock."""

    passage: Passage
    summary: Summary
    # For each fresh message, in order.
    found: Sequence[Found]
    # The passage's own, after as many of the session's earlier ones as a use is followed for.
    actions: Sequence[Action]


def read(session: SessionId, history: History, entries: Sequence[Entry], extractor: Extractor) -> Reading:
    """Reads the messages that follow the history."""
    own, passage = Passage(session, tuple(entries)), Passage(session, (*history.context, *entries))
    recalled = history.recalled
    recalled.note(entries, own.actions)
    found = [Found(entry) for entry in entries if entry.fresh]
    at_line = {n: each for each in found for n in (each.entry.message.number, *each.entry.output_lines.values())}
    for episode in episodes(own, recalled):
        at_line[episode.sources[0].message].episodes.append(episode)
    for raw in extractor.extract(passage):
        where = at_line.get(raw.sources[-1].message) if raw.sources and raw.text.strip() else None
        if (
            where
            and _is_evidence(raw, where.entry, own, recalled)
            and (claim := vetted(_tidied(raw), where.entry, own))
        ):
            (where.prompted if claim.kind == "skill" and recalled.taught(claim) else where.claims).append(claim)
    summary = summarise(own, [claim for each in found for claim in each.claims])
    return Reading(own, summary, found, (*history.actions, *own.actions))


def write(tx: Transaction, reading: Reading) -> None:
    passage, owner = reading.passage, reading.passage.origin.agent
    start = passage.source(reading.found[0].entry)
    session = tx.session(start)
    if any(found.episodes for found in reading.found):
        sections = json.dumps(vars(reading.summary), ensure_ascii=False)
        if summary := tx.add(Claim("summary", reading.summary.overview, (start,), value=sections), owner, ""):
            tx.file_under(summary, [f"summary {session}"])
    uses = Uses(passage, reading.actions)
    latest = previous = next(iter(tx.about(f"last {session}", 1)), None)
    for found in reading.found:
        for episode in found.episodes:
            # Each episode follows the one before it in its session.
            if not tx.is_forgotten(episode, owner):
                latest = tx.add(episode, owner, "", home=latest.n if latest else 0) or latest
        uses.record(tx, found.entry, found.claims)
        for claim in found.claims:
            if (item := apply_claim(tx, claim, owner)) and item.kind == "skill":
                worth.note_detour(tx.db, item.n, detour_tokens(claim, reading.actions))
        for claim in found.prompted:
            if compare.is_retired(tx, claim, owner):
                apply_claim(tx, claim, owner)
    if latest and latest is not previous:
        tx.file_under(latest, [f"last {session}"])


def apply_claim(tx: Transaction, claim: Claim, owner: str) -> ItemRow | None:
    """Compares and applies a claim. A fact is then linked, and patterns are drawn from its links."""
    if (item := compare.apply(tx, claim, owner)) and item.kind in ("fact", "correction"):
        patterns.withdraw(tx, item, claim)
        patterns.relate(tx, item)
    return item


def _is_evidence(claim: Claim, entry: Entry, passage: Passage, recalled: Recalled) -> bool:
    """Whether a claim may be kept. The same conditions hold whichever extractor made it."""
    if claim.kind in ("episode", "summary"):
        return False
    if claim.kind == "skill":
        return bool(claim.steps) and not any(map(evades_a_guard, skills.commands_in(claim.steps)))
    if claim.kind in ("rule", "preference"):
        return any(said.heard and said.entry is entry for said in passage.utterances)
    return entry.message.role == "user" or not recalled.is_echo(claim.text, entry)


def _tidied(claim: Claim) -> Claim:
    text, *steps = map(tidy, (claim.text, *claim.steps))
    return replace(claim, text=text, steps=tuple(steps))
