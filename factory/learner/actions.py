"""Tool calls read as what they did: looked, changed files, or ran something that passed or failed."""

from dataclasses import dataclass, replace
from functools import cached_property

from factory.learner.blame import endings
from factory.learner.entries import Entry
from factory.learner.outputs import ErrorLine, is_code_mistake, parse_output
from factory.transcript.commands import Effect, bare, command_of, directory_of, effect_of, is_edit_tool, path_of
from factory.transcript.messages import ToolCall
from factory.transcript.pipelines import Pipeline, pipelines_of


@dataclass(frozen=True)
class Action:
    entry: Entry
    call: ToolCall
    # The bare shell command; empty for other tools.
    command: str
    # Where a leading `cd` went, if that is a relative path.
    directory: str
    effect: Effect
    # False if it was denied, refused or cancelled, or its result is not in yet.
    finished: bool
    failed: bool
    output: str
    # What its shell command ran, in order.
    steps: tuple["Step", ...] = ()

    @property
    def errors(self) -> tuple[ErrorLine, ...]:
        return parse_output(self.output).errors

    @property
    def error(self) -> str:
        """The most telling line of its output, if there is one."""
        return self.errors[0].text if self.errors else ""

    @property
    def met_a_hazard(self) -> bool:
        """Whether its error is of the project or the machine, and not a mistake in the code under work."""
        return bool(self.error) and not is_code_mistake(self.error)

    @property
    def was_denied(self) -> bool:
        """Whether a person or a policy stopped it."""
        return self.call.failed and parse_output(self.call.output or "").is_denial

    @property
    def path(self) -> str:
        return path_of(self.call)

    def shows(self, error: str) -> bool:
        return parse_output(self.output).shows(error)


@dataclass(frozen=True, kw_only=True)
class Step(Action):
    """One pipeline of a call. If it failed, its output is the share of the call's that tells of that."""

    pipeline: Pipeline

    @cached_property
    def key(self) -> tuple[str, ...]:
        return self.pipeline.key

    @property
    def typed(self) -> str:
        return f"cd {self.directory} && {self.command}" if self.directory else self.command


def action_of(entry: Entry, call: ToolCall) -> Action:
    typed, output = command_of(call), call.output or ""
    effect = "edit" if is_edit_tool(call.name) else effect_of(typed)
    printed = parse_output(output)
    is_stopped = (call.failed or not entry.flags_failures) and (printed.is_denial or printed.was_interrupted)
    finished = call.output is not None and not is_stopped
    failed = finished and effect != "look" and call.failed
    action = Action(entry, call, bare(typed), directory_of(typed), effect, finished, failed, output)
    if not (pipelines := pipelines_of(typed)):
        return action
    steps = []
    for pipeline, ending in zip(pipelines, endings(pipelines, output, _exit_failed(entry, call)), strict=True):
        own = (pipeline.text, pipeline.directory, pipeline.effect, finished and ending.finished)
        steps.append(Step(entry, call, *own, finished and ending.failed, ending.report or output, pipeline=pipeline))
    return replace(action, failed=any(step.failed for step in steps), steps=tuple(steps))


def _exit_failed(entry: Entry, call: ToolCall) -> bool:
    output = parse_output(call.output or "")
    if output.failed_by_exit_code is not None and (call.failed or not entry.flags_failures):
        return output.failed_by_exit_code
    return call.failed or output.has_failed_by_its_own_word or (not entry.flags_failures and output.reads_as_failure)
