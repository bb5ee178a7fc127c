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
from factory.learner.extract.instructions import instruction_in
from factory.learner.extract.lasting_steps import evades_a_guard
from factory.learner.extract.retractions import retractions, takes_back_only
from factory.learner.history import History
from factory.learner.passage import Dropped, Extractor, Passage, Sifter
from factory.learner.recalled import Recalled
from factory.learner.summary import Summary, summarise
from factory.learner.uses import Uses
from factory.learner.vetting import vetted
from factory.memory.files import skills
from factory.memory.lessons import Claim
from factory.memory.store import compare, worth
from factory.memory.store.meaning import content_of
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
    dropped: Sequence[Dropped] = ()


def read(session: SessionId, history: History, entries: Sequence[Entry], extractor: Extractor) -> Reading:
    """Reads the messages that follow the history."""
    own, passage = Passage(session, tuple(entries)), Passage(session, (*history.context, *entries))
    recalled = history.recalled
    recalled.note(entries, own.actions)
    found = [Found(entry) for entry in entries if entry.fresh]
    at_line = {n: each for each in found for n in (each.entry.message.number, *each.entry.output_lines.values())}
    for episode in episodes(own, recalled):
        at_line[episode.sources[0].message].episodes.append(episode)
    # Retractions are read here, so that they hold whichever extractor is used.
    taken_back = list(retractions(passage))
    proposed = extractor.sift(passage) if isinstance(extractor, Sifter) else extractor.extract(passage)
    dropped = [raw for raw in proposed if isinstance(raw, Dropped)]
    for raw in (*taken_back, *(raw for raw in proposed if not isinstance(raw, Dropped))):
        if not (raw.sources and raw.text.strip()):
            dropped.append(Dropped.MALFORMED)
        elif where := at_line.get(raw.sources[-1].message):
            if fault := _fault_of(raw, where.entry, own, recalled, taken_back):
                dropped.append(fault)
                continue
            if not (claim := vetted(_tidied(raw), where.entry, own)):
                continue
            (where.prompted if claim.kind == "skill" and recalled.taught(claim) else where.claims).append(claim)
    summary = summarise(own, [claim for each in found for claim in each.claims])
    return Reading(own, summary, found, (*history.actions, *own.actions), dropped)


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


def _fault_of(
    claim: Claim, entry: Entry, passage: Passage, recalled: Recalled, taken_back: Sequence[Claim]
) -> Dropped | None:
    """Why a claim may not be kept. The same conditions hold whichever extractor made it."""
    if claim.kind in ("episode", "summary") or (claim.kind == "skill" and not claim.steps):
        return Dropped.MALFORMED
    if claim.kind == "skill":
        return Dropped.EVADES if any(map(evades_a_guard, skills.commands_in(claim.steps))) else None
    if claim.kind in ("rule", "preference"):
        if not any(said.heard and said.entry is entry for said in passage.utterances):
            return Dropped.NOT_TOLD
        return Dropped.RETRACTION if any(_only_repeats(claim, retraction) for retraction in taken_back) else None
    return Dropped.ECHO if entry.message.role != "user" and recalled.is_echo(claim.text, entry) else None


def _only_repeats(rule: Claim, retraction: Claim) -> bool:
    """Whether a rule rests on a sentence that takes something back and gives no new order."""
    cited, said = rule.sources[-1], retraction.sources[-1]
    quote = (cited.quote or rule.text).strip()
    # In "forget what I said about yarn, use pnpm", the second half may be a rule.
    subject = content_of(rule.text if rule.needs_review else quote)
    is_of_the_topic = not retraction.value or not subject.isdisjoint(content_of(retraction.value))
    is_quoted = cited.message == said.message and quote in said.quote and is_of_the_topic
    return is_quoted and takes_back_only(said.quote) and not instruction_in(said.quote)


def _tidied(claim: Claim) -> Claim:
    text, *steps = map(tidy, (claim.text, *claim.steps))
    return replace(claim, text=text, steps=tuple(steps))
