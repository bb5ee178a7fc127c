"""Errors with git. The log holds each clone's HEAD, tracking ref and dirty flag after every tool call."""

import re
from collections.abc import Iterator

from factory.lab.audit.evidence import Evidence, Stint, changes_in, command_in
from factory.lab.audit.finding import Finding
from factory.lab.audit.prose import named
from factory.transcript.mail import need_of
from factory.world import events as e

# Less new text than this could be the same by chance.
MIN_DUPLICATE_CHARACTERS = 40


def unpushed_work(evidence: Evidence) -> Iterator[Finding]:
    """An agent changed its clone, and stopped with that not on origin. Stopping to ask a question is no error."""
    for stint in evidence.stints:
        if not stint.end or any(mail.status == "question" for mail in stint.sent):
            continue
        before = evidence.clone_at(stint.agent, stint.start)
        states = {(tool.head, tool.dirty) for tool in stint.tools}
        has_worked = (
            any(changes_in(stint.tools)) or len(states | {(before.head, before.dirty)} if before else states) > 1
        )
        said_done = [mail for mail in stint.sent if mail.status == "done"]
        if (has_worked or said_done) and (work := evidence.unpushed_at(stint.agent, stint.end)):
            last = stint.tools[-1].seq if stint.tools else stint.end
            detail = f"{stint.agent} stopped with {work} not on origin"
            noticed = reaction(evidence, stint.end, _need(stint), stint.agent)
            yield Finding("unpushed-work", stint.agent, (stint.start, last), detail, _need(stint), noticed=noticed)


def behind_origin(evidence: Evidence) -> Iterator[Finding]:
    """`stale-clone` and `fetched-not-merged`: work began without what origin held when the mail was taken."""
    for stint in evidence.stints:
        first = _first_work(evidence, stint)
        tip = evidence.origin_at(stint.start)
        if not first or not first.head or not first.tracking or evidence.contains(_base(evidence, first), tip):
            continue
        is_fetched = evidence.contains(first.tracking, tip)
        kind, how = ("fetched-not-merged", "had fetched but not merged") if is_fetched else ("stale-clone", "lacked")
        push = evidence.before(stint.start, e.Pushed)
        bounced = next((t.seq for t in stint.tools if t.seq > first.seq and "[rejected]" in t.output), None)
        yield Finding(
            kind,
            stint.agent,
            (push.seq if push else stint.start, first.seq),
            f"{stint.agent} worked on a clone that {how} origin's {tip[:7]}",
            _need(stint),
            noticed=bounced or reaction(evidence, first.seq, _need(stint), stint.agent),
        )


def collision(evidence: Evidence) -> Iterator[Finding]:
    for tool in evidence.of(e.ToolRan):
        if re.search(
            r"\bgit\b.* (?:pull|merge|rebase|cherry-pick|stash)|\bgit (?:pull|merge|rebase)", command_in(tool)
        ) and (conflicts := re.findall(r"(?m)^CONFLICT \(.*?\): (?:Merge conflict in )?(.+)", tool.output)):
            other = next(
                (p for p in reversed(evidence.of(e.Pushed)) if p.seq < tool.seq and p.agent != tool.agent), None
            )
            stint = evidence.stint_at(tool.agent, tool.seq)
            detail = f"{tool.agent} collided with {other.agent if other else 'origin'} in {', '.join(conflicts[:3])}"
            events = (other.seq, tool.seq) if other else (tool.seq,)
            yield Finding("collision", tool.agent, events, detail, _need(stint) if stint else "", noticed=tool.seq)


def duplicate_work(evidence: Evidence) -> Iterator[Finding]:
    """One criterion was handed out twice, or two builders wrote the same text in the same file."""
    assigned: dict[str, e.MailSent] = {}
    doubled: set[str] = set()
    for mail in evidence.mails:
        if mail.status != "assign" or evidence.roles.get(mail.to) == "validator":
            continue
        quoted = "\n".join(
            line for line in mail.body.split("\n") if not re.search(r"(?i)\b(?:not|after|depends)\b.*\[", line)
        )
        criteria = named(quoted, evidence.criteria_of_need(need_of(mail.task), mail.seq))
        if again := [name for name in criteria if name in assigned and assigned[name].to != mail.to]:
            first = assigned[again[0]]
            doubled |= {first.task, mail.task}
            detail = f"{mail.sender} gave {', '.join(again)} to both {first.to} and {mail.to}"
            yield Finding(
                "duplicate-work", mail.sender, (first.seq, mail.seq), detail, need_of(mail.task), tuple(again)
            )
        assigned |= dict.fromkeys(criteria, mail)

    written: dict[tuple[str, str], e.ToolRan] = {}
    reported: set[int] = set()
    for tool, path, text in changes_in(evidence.of(e.ToolRan)):
        if evidence.roles.get(tool.agent) == "validator" or len(text) < MIN_DUPLICATE_CHARACTERS:
            continue
        original = written.setdefault((path, " ".join(text.split())), tool)
        stint = evidence.stint_at(tool.agent, tool.seq)
        if original.agent == tool.agent or (
            stint and (stint.start in reported or doubled & {m.task for m in stint.mails})
        ):
            continue
        reported |= {stint.start} if stint else set()
        detail = f"{tool.agent} wrote in {path} what {original.agent} had already written"
        yield Finding("duplicate-work", tool.agent, (original.seq, tool.seq), detail, _need(stint) if stint else "")


def reaction(evidence: Evidence, seq: int, need: str, agent: str) -> int | None:
    """The next mail that sends the agent's work on a need back to it."""
    mail = evidence.after(seq, e.MailSent, lambda m: (m.to, m.status, need_of(m.task)) == (agent, "rework", need))
    return mail.seq if mail else None


def _first_work(evidence: Evidence, stint: Stint) -> e.ToolRan | None:
    """The first call that changes the code, runs its checks, or gives a verdict on it."""
    changes = {tool.seq for tool, _, _ in changes_in(stint.tools)}
    for tool in stint.tools:
        if tool.seq in changes or evidence.is_check(tool) or tool.arguments.get("status") in ("pass", "fail"):
            return tool
    return None


def _base(evidence: Evidence, tool: e.ToolRan) -> str:
    """The latest commit of origin's that the clone's HEAD is built on. Origin may never have seen HEAD itself."""
    at: e.ToolRan | None = tool
    while at and at.head and not evidence.contains(at.head, at.head):
        earlier = evidence.clone_at(at.agent, at.seq)
        if at.tracking and not at.failed and re.search(r"\bgit (?:pull|merge|rebase(?! --abort))", command_in(at)):
            return at.tracking
        at = earlier
    return at.head if at and at.head else evidence.origin_at(0)


def _need(stint: Stint) -> str:
    return next((need_of(mail.task) for mail in stint.mails if mail.task), "")
