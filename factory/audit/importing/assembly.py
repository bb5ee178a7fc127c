"""Puts outside sessions, mail and commits in one order of time, as a run's folder."""

import re
import shutil
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from factory.audit.importing import transcripts
from factory.audit.importing.mailboxes import plain_name, read_mail
from factory.audit.importing.session_files import read_files
from factory.errors import BadInput
from factory.simulation.record.folder import RunFolder
from factory.simulation.record.inputs import toolchain
from factory.simulation.record.manifest import Manifest
from factory.simulation.running import make_folder
from factory.transcript import archive
from factory.transcript.formats import NAMES, inboxes, session_files
from factory.world import events as e
from factory.world.git.repos import Origin
from factory.world.log import to_line
from factory.world.timesheet import CATEGORIES, Timesheet

MIND = "imported"
WEEK_SECONDS = 7 * 86_400


def import_run(
    sessions: Path | None, mail: Path | None, repo: Path | None, out: Path, roles: Mapping[str, str]
) -> RunFolder:
    if not (sessions or mail or repo):
        raise BadInput("give at least one of --sessions, --mail and --repo")
    for path in (sessions, mail, repo):
        if path and not path.exists():
            raise BadInput(f"{path}: no such file or folder")
    folder = make_folder(out)
    try:
        _assemble(folder, sessions, mail, repo, roles)
    except BadInput:
        shutil.rmtree(folder)
        raise
    return RunFolder(folder)


def _assemble(
    folder: Path, sessions: Path | None, mail: Path | None, repo: Path | None, roles: Mapping[str, str]
) -> None:
    log = _mail_events(folder, mail) if mail else []
    names = {name for event in log if isinstance(event, e.MailSent) for name in (event.sender, event.to)}
    if sessions:
        log += _session_events(folder, sessions, names, roles, min((event.t for event in log), default=0.0))
    names |= {event.agent for event in log if isinstance(event, e.SessionStarted)}
    start = min((event.t for event in log), default=0.0)
    pushes = _pushes(Origin.copy_of(repo, folder / "origin.git"), names) if repo else []
    # The team's work may have begun before its first mail, so its commits are kept from a week before that.
    own = next((n for n, push in enumerate(pushes) if push.agent in names and push.t > start - WEEK_SECONDS), None)
    earlier = [push for push in pushes[:own] if push.t < start] or pushes[:1]
    log = sorted([*log, *pushes[len(earlier) :]], key=lambda event: (event.t, not isinstance(event, e.Pushed)))

    start = log[0].t if log else 0.0
    team = {name: _role_of(name, roles) for name in sorted(names) if _role_of(name, roles) != "customer"}
    name = plain_name((repo or sessions or mail or folder).resolve().stem)
    first = e.RunStarted(t=start, scenario=name, mind=MIND, team=team, origin=earlier[-1].new if earlier else "")
    last = e.RunEnded(
        t=log[-1].t if log else start,
        outcome="imported",
        reason="put together from outside records",
        seconds={agent: Timesheet().seconds for agent in team},
        tokens={agent: dict.fromkeys(CATEGORIES, 0) for agent in team},
    )
    with (folder / "events.jsonl").open("wb") as file:
        for seq, event in enumerate([first, *log, last], 1):
            event.seq, event.t = seq, float(event.t - start)
            file.write(to_line(event))
    Manifest(scenario=name, mind=MIND, settings={}, inputs={}, toolchain=dict(toolchain()), imported=True).write(folder)


def _mail_events(folder: Path, mail: Path) -> list[e.Stamped]:
    log: list[e.Stamped] = []
    for event, raw in read_mail(mail):
        if isinstance(event, e.MailSent):
            if event.status == "need":
                log.append(e.NeedArrived(t=event.t, need=event.task, title=event.subject, criteria=[]))
            for part in ("cur", "new", "tmp"):
                (folder / "mail" / event.to / part).mkdir(parents=True, exist_ok=True)
            (folder / "mail" / event.to / "new" / f"{event.number:06}.imported").write_bytes(raw)
        log.append(event)
    if not log:
        raise BadInput(f"{mail}: holds no Maildir, mbox or .eml mail, nor a team's inboxes")
    return log


def _session_events(
    folder: Path, sessions: Path, names: set[str], roles: Mapping[str, str], default_time: float
) -> list[e.Stamped]:
    log: list[e.Stamped] = []
    counts: Counter[str] = Counter()
    (folder / "sessions").mkdir()
    paths = [path for path in session_files([sessions]) if not inboxes.holds(path)]
    for order, file in enumerate(read_files(paths), 1):
        if messages := tuple(entry.message for entry in file.entries):
            agent = transcripts.agent_of(file.path, sessions, {*names, *roles})
            counts[agent] += 1
            session, role = f"{agent}-{counts[agent]}", _role_of(agent, roles)
            segment = archive.Segment(messages[-1].digest, session, 1, order, agent, role, MIND, (), messages)
            archive.write_segment(folder / "sessions", segment)
            log += transcripts.as_events(file, agent, session, default_time)
    if not log:
        raise BadInput(f"{sessions}: holds no session files (of {NAMES})")
    return log


def _pushes(origin: Origin, names: set[str]) -> list[e.Pushed]:
    """A push for each commit. A repository does not keep when that was, so the commit's time stands in."""
    commits = [origin.commit(origin.head)]
    while commits[-1].parents:
        commits.append(commits[-1].parents[0])
    pushes: list[e.Pushed] = []
    for commit in reversed(commits):
        authors = (plain_name(commit.author.email.partition("@")[0]), plain_name(commit.author.name))
        agent = next((author for author in authors if author in names), authors[1])
        t, old = (max(pushes[-1].t, commit.commit_time), pushes[-1].new) if pushes else (commit.commit_time, "")
        pushes.append(e.Pushed(t=t, agent=agent, old=old, new=str(commit.id)))
    return pushes


def _role_of(name: str, roles: Mapping[str, str]) -> str:
    hints = {"lead": "lead|manager", "validator": "valid|review|tester|^qa", "customer": "customer|client"}
    return roles.get(name) or next((role for role, hint in hints.items() if re.search(hint, name)), "builder")
