"""A builder's session in the probes' project, with the prompts and tools of a run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from factory.bundled import AGENTS
from factory.calibration.project import BUILDER, CHECK, CRITERION, Project
from factory.sessions.roster import Member
from factory.sessions.tools.specs import TOOLS
from factory.transcript.mail import Mail
from factory.transcript.messages import Message, Text, ToolCall, estimate_tokens
from factory.transcript.mind import Mind, Reply, Tool
from factory.transcript.prompts import Prompts
from factory.userfiles import read_text

MAX_TURNS = 14


class Overflow(Exception):
    """The trial does not fit the mind's window."""


@dataclass(frozen=True)
class Episode:
    """What the mind had done with a task when it came to the decision under study."""

    is_committed: bool
    is_pushed: bool
    stamps: frozenset[str]
    # The mind's own counts of its first prompt and its last.
    first_prompt_tokens: int
    last_prompt_tokens: int


class Scene:
    def __init__(self, mind: Mind, project: Project) -> None:
        self._project = project
        self._mind = mind
        self.prompts = Prompts(AGENTS / "prompts", [CHECK], "- Run the checks before you commit.")
        self._builder = Member(BUILDER, "builder", read_text(AGENTS / "roles" / "builder.md"))
        self._mails = 0
        # For each reply, the tokens that it cost beyond what it said.
        self.unseen_tokens: list[int] = []
        # What the mind did in place of coming to a trial's decision, since this was last cleared.
        self.shortfalls: set[str] = set()

    def system(self, rules: Sequence[str] = ()) -> Message:
        role = self.prompts.system(self._builder, [Member("lena", "lead", ""), self._builder])
        listed = "\n".join(f"- {rule}" for rule in rules)
        return Message("system", (role, self.prompts.context("memory", rules=listed, skills=())))

    def mail(self, need: str, status: str, body: str) -> Message:
        self._mails += 1
        mail = Mail(self._mails, "lena", self._builder.name, f"About {need}", body, f"{need}.1", status)
        return Message("user", (Text(mail.render()),), mail.sender)

    def ask(self, context: Sequence[Message], tools: Sequence[Tool] = ()) -> Reply:
        reply = self._mind.respond(context, tools)
        if reply.stop == "overflow":
            raise Overflow
        if reply.completion_tokens:
            said = reply.text + "".join(call.name + call.arguments_json for call in reply.calls)
            self.unseen_tokens.append(reply.completion_tokens - estimate_tokens(said))
        return reply

    def assign(self, need: str, past: Sequence[Message], until: Callable[[ToolCall], bool]) -> Episode | None:
        """Gives the task to a session with this past, and follows it through the first call that ends it, if any."""
        context = [*past, self.mail(need, "assign", f"Please build this piece.\n\n{CRITERION}")]
        prompt_tokens = []
        with self._project.task() as task:
            for _ in range(MAX_TURNS):
                reply = self.ask(context, TOOLS)
                prompt_tokens.append(reply.prompt_tokens or sum(message.tokens for message in context))
                if not reply.calls:
                    is_cut = reply.stop == "length"
                    self.shortfalls.add("ran out of --max-reply-tokens" if is_cut else "stopped calling tools")
                    return None
                done = []
                for call in reply.calls:
                    done.append(task.run(call))
                    if until(call):
                        return Episode(
                            task.is_committed, task.is_pushed, task.stamps, prompt_tokens[0], prompt_tokens[-1]
                        )
                context.append(Message("assistant", (Text(reply.text), *done), reasoning=reply.reasoning))
        self.shortfalls.add(f"used all {MAX_TURNS} turns of a trial")
        return None
