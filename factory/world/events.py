"""Every kind of event in a run's log. A line of `events.jsonl` is one of these, field for field."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, dataclass_transform

VERSION = 2

KINDS: dict[str, type["Event"]] = {}


@dataclass_transform(kw_only_default=True)
class Event:
    kind: ClassVar[str]

    def __init_subclass__(cls, kind: str = "") -> None:
        dataclass(cls, kw_only=True, repr=False, eq=False)
        if kind:
            cls.kind = kind
            KINDS[kind] = cls

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"


class Stamped(Event):
    """The log stamps an event as it writes it. `seq` counts from 1."""

    seq: int = 0
    t: float = 0.0


class InSession(Stamped):
    agent: str
    session: str


class RunStarted(Stamped, kind="run-start"):
    version: int = VERSION
    scenario: str
    mind: str
    # Each agent's role.
    team: dict[str, str]
    origin: str


class RunEnded(Stamped, kind="run-end"):
    # `done`, `stalled`, `stopped` (as asked) or `budget`.
    outcome: str
    reason: str
    # By agent, then by category. The learner has an entry of its own.
    seconds: dict[str, dict[str, float]]
    tokens: dict[str, dict[str, int]]


class Amended(Stamped, kind="amendment"):
    """A fork changed the run from here on."""

    changes: list[str]


class TeamChanged(Stamped, kind="team-change"):
    agent: str
    role: str
    joined: bool


class NeedArrived(Stamped, kind="need"):
    need: str
    title: str
    criteria: list[str]


class NeedDelivered(Stamped, kind="delivery"):
    """The lead told the customer that the need is done. `Scored` says whether it is."""

    need: str
    origin: str


class Scored(Stamped, kind="score"):
    """The hidden tests' verdict on origin as the run ends. Criteria without a test are absent."""

    origin: str
    met: dict[str, bool]
    # The criteria whose runner gave nothing but an exit code. It is left out of the line where there are none.
    exit_code_only: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.exit_code_only:
            del self.exit_code_only


class TaskOpened(Stamped, kind="task-open"):
    task: str
    owner: str
    reopened: bool = False


class TaskClosed(Stamped, kind="task-close"):
    task: str


class MailSent(Stamped, kind="mail"):
    number: int
    sender: str
    to: str
    subject: str
    body: str
    task: str
    status: str


class MailRefused(Stamped, kind="mail-refused"):
    sender: str
    to: str
    # `address`, or the name of the guard that held it back.
    cause: str
    reason: str


class MailTaken(InSession, kind="mail-taken"):
    mails: list[int]


class MailHandled(InSession, kind="mail-handled"):
    mails: list[int]


class SessionStarted(InSession, kind="session-start"):
    pass


class SessionEnded(InSession, kind="session-end"):
    # `shape`, `reset`, `left`, `stuck`, `handover` or `run-end`; for a loss `crash`, `hang`, `overflow` or `reset`.
    reason: str
    lost: bool


class MessageAdded(InSession, kind="message"):
    """A system or user message. Assistant messages are `TurnEnded` with its `ToolRan` events."""

    message: dict[str, Any]


class RateLimited(Stamped, kind="rate-limit"):
    """A call of an agent's, or of the learner's, has to wait for a hosted server's rate limit."""

    agent: str
    seconds: float


class TurnQueued(InSession, kind="turn-queued"):
    pass


class TurnStarted(InSession, kind="turn-start"):
    # `work`, `consolidating` or `compacting`.
    purpose: str
    # The numbers of the messages in context, in order, as inclusive ranges.
    context: list[list[int]]
    queued_seconds: float


class TurnEnded(InSession, kind="turn-end"):
    # The reply, with its tool calls but not yet their outputs.
    message: dict[str, Any]
    category: str
    stop: str
    seconds: float
    prompt_tokens: int
    # Of the prompt, those that the simulated server read from its cache, and those that it wrote to it.
    cached_tokens: int
    written_tokens: int = 0
    completion_tokens: int
    # The same two counts as a real model's own server gave them.
    reported_cache: list[int] | None = None
    # The part of `seconds` that went on the prompt. Version 1 lacks it.
    prompt_seconds: float | None = None
    # Only an imported turn has this: its `model`, its `dollars` (None without a price), whether that cost `is_recorded`
    # in its file, its `hour_written_tokens`, the `subagent` whose turn it is, and whether each count `is_estimate`.
    outside: dict[str, Any] | None = None
    # Only a real model's turn has this: the `source` and `content` of what its server wants back with the reply.
    reasoning: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        if self.outside is None:
            del self.outside
        if self.reasoning is None:
            del self.reasoning


class ToolRan(InSession, kind="tool"):
    message: int
    call: str
    name: str
    arguments: dict[str, Any]
    output: str
    failed: bool
    output_file: str | None = None
    # Its simulated time. Version 1 lacks it, and there it is the setting `tool_seconds`.
    seconds: float | None = None
    # The clone afterwards. None where git cannot tell.
    head: str | None = None
    tracking: str | None = None
    dirty: bool | None = None


class Pushed(Stamped, kind="push"):
    """The main branch of origin moved."""

    agent: str
    old: str
    new: str


class HazardHit(InSession, kind="hazard"):
    hazard: str
    tool_event: int


class Compacted(InSession, kind="compaction"):
    tokens_before: int
    tokens_after: int


class Masked(InSession, kind="mask"):
    """From here on, the session's context has the stub in place of these calls' outputs."""

    calls: list[str]
    stub: str


class Archived(InSession, kind="commit"):
    """A segment of the session reached the archive. In the log's fields, a segment is called a batch."""

    batch: str
    messages: list[int]


class LearnerStarted(Stamped, kind="learner-start"):
    batches: list[str]


class LearnerEnded(Stamped, kind="learner-end"):
    batches: list[str]
    tokens: int
    # The part of `tokens` that it wrote. Version 1 lacks it.
    output_tokens: int | None = None
    failed: int


class LessonChanged(Stamped, kind="lesson"):
    lesson: str
    lesson_kind: str
    owner: str | None
    change: str
    text: str


class WentInCircles(Stamped, kind="circles"):
    """Work on a need came back to an agent so many times with no progress, and the run is ending."""

    need: str
    agent: str
    rounds: int


class FaultStruck(Stamped, kind="fault"):
    fault: str
    agent: str
    # False for a fault of the frame that nobody asked for.
    planned: bool = True
