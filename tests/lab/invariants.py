"""What must hold of every run, whatever its shape, learning and faults. The benchmark asks it of a thousand."""

import mailbox
import random
from collections import Counter

from factory.lab.replay import replay
from factory.settings import FAULT_KINDS
from factory.transcript.archive import read_batch
from tests.support import events


def settings_for(seed):
    chance = random.Random(seed)
    rates = {kind: 0.02 if kind == "model-outage" else chance.choice([0.1, 0.3]) for kind in FAULT_KINDS}
    return {
        "seed": seed,
        "shape": chance.choice(["per-mail", "per-task", "long-running", "scheduled", "handover"]),
        "learning": chance.choice(["none", "self", "per-turn", "learner"]),
        "carry": chance.choice(["nothing", "handoff", "thread", "transcript"]),
        "workspace": chance.choice(["clone", "clone", "worktree"]),
        "window_tokens": chance.choice([12_000, 98_304, 98_304]),
        "commit_early": chance.random() < 0.2,
        "resume_from_archive": chance.random() < 0.3,
        "consolidate_at_tokens": chance.choice([0, 0, 6_000]),
        "faults": [f"{kind}:{rates[kind]}" for kind in chance.sample(FAULT_KINDS, chance.randrange(4))],
    }


def check(run, host):
    sent = events(run, "mail")
    stored = Counter(
        (box.name, message["Message-ID"]) for box in (run.path / "mail").iterdir() for message in mailbox.Maildir(box)
    )
    assert stored == Counter((mail.to, f"<{mail.number}@factory.test>") for mail in sent)

    handled = Counter(number for event in events(run, "mail-handled") for number in event.mails)
    for_agents = {mail.number for mail in sent if mail.to != "customer"}
    assert set(handled) == for_agents or run.summary.outcome == "budget"
    assert handled.total() - len(handled) <= len(events(run, "fault", fault="mail-doubled"))

    batches = [read_batch(path) for path in sorted((run.path / "sessions").iterdir())]
    assert [batch.id for batch in batches] == [commit.batch for commit in events(run, "commit")]
    for end in events(run, "session-end"):
        archived = [message for batch in batches if batch.session == end.session for message in batch.messages]
        whole = list(run.transcripts[end.session].values())
        assert archived == (whole[: len(archived)] if end.lost else whole)
    assert len(events(run, "session-end")) == len(events(run, "session-start"))

    (end,) = events(run, "run-end")
    assert all(sum(seconds.values()) == end.t for agent, seconds in end.seconds.items() if agent != "learner")
    assert replay(run.path, host).first_difference is None
