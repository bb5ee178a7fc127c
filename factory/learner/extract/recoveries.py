"""Skills from failure followed by recovery. Only the remedy that worked is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from factory.learner.actions import Step
from factory.learner.extract.lasting_steps import evades_a_guard, finder_of, is_harmless, lasting, lasting_error
from factory.learner.outputs import Rank, is_code_mistake, is_tally, parse_output
from factory.learner.passage import Passage
from factory.memory.files.skills import step_for, trigger_after, trigger_for
from factory.memory.lessons import Claim
from factory.memory.words import terms
from factory.transcript.commands import command_of
from factory.transcript.pipelines import SCRATCH, pipelines_of, relative_to

MAX_STEPS = 3
MAX_COMMAND = 240
# After this many other actions, a command that passes says little about why.
MAX_DISTANCE = 60
# No claim depends on an action further back: what was tried is this recent, and so was the failure before it.
LOOK_BACK_ACTIONS = 2 * MAX_DISTANCE

_MISSING = re.compile(r"(?i)not (?:found|installed|recognized)|no module named|cannot find (?:module|package)")
_MISUSED = re.compile(r"(?i)\b(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) (?:flag|option|argument)")
_NO_SUCH_COMMAND = re.compile(r"(?i)\b(?:unknown|unrecogni[sz]ed|invalid|no such) (?:sub)?command|not found")
# A subagent may have changed anything.
_DELEGATING_TOOLS = ("Task", "Agent")
# These do nothing by themselves, and make ready for the command after them.
_PREPARING = ("mkdir", "rm", "cp", "export", "source", ".")
_CHECK = re.compile(
    r"(?:^|\b(?:run|bun|p?npm|yarn|make|mise|just|go|deno|turbo) )(?:test|lint|type-?check|vet|mypy)(?: |$)"
)
_PICKS_TESTS = re.compile(r"-[kmt]$|--?(?:filter|exclude|ignore|grep|only|run$|test)")
_SENDS_OR_SAVES = re.compile(r"-[a-zA-Z]*[XdFToO]\w*|--(?:data\S*|request|json|form|output|upload-file|remote-name)")
_GENERAL = frozenset(terms("python python3 py sh js run tools scripts bin src git npm make error file test"))


@dataclass
class _Trouble:
    """A command whose last run failed, and what has been done since."""

    failure: Step
    position: int
    # The run that says what is wrong: the failure itself, or a closer look if that showed nothing.
    diagnosis: Step
    remedies: list[Step] = field(default_factory=list)
    looks: list[Step] = field(default_factory=list)
    # The commands that did not help, each with the position at which that showed.
    tried: list[tuple[int, str]] = field(default_factory=list)
    edited: bool = False
    # What the person has said since. They may have mended it themselves.
    heard: str = ""


def recoveries(passage: Passage) -> Iterator[Claim]:
    troubles: dict[tuple[str, ...], _Trouble] = {}
    heard = _heard_before_calls(passage)
    for position, action in enumerate(passage.actions):
        troubles = {key: t for key, t in troubles.items() if position - t.position <= MAX_DISTANCE}
        for trouble in troubles.values():
            trouble.tried = [attempt for attempt in trouble.tried if position - attempt[0] <= MAX_DISTANCE]
            trouble.edited |= (action.effect == "edit" and not action.steps) or action.call.name in _DELEGATING_TOOLS
            trouble.heard += heard.get(action.entry.message.number, "")
        if action.was_denied and action.effect != "look":
            # Whatever is done next may be a way round the denial.
            troubles.clear()
        for step in action.steps:
            if step.finished and step.effect == "edit":
                for trouble in troubles.values():
                    trouble.edited = True
            elif step.finished and not _is_elsewhere(step, passage.origin.project):
                yield from _follow(passage, troubles, step, position)


def _is_elsewhere(step: Step, project: str) -> bool:
    """Whether it ran in a scratch folder. The project's own is none, wherever it lies."""
    if not step.pipeline.is_elsewhere:
        return False
    return any(pipeline.is_elsewhere for pipeline in pipelines_of(relative_to(project, command_of(step.call))))


def _heard_before_calls(passage: Passage) -> dict[int, str]:
    """The last thing that the person said before a message with calls, by its number. A mail mends no clone."""
    said = {u.entry.message.number: u.text for u in passage.utterances if u.heard and not passage.origin.agent}
    heard, last = {}, ""
    for entry in passage.entries:
        last = said.get(entry.message.number, last)
        if entry.message.calls:
            heard[entry.message.number], last = last, ""
    return heard


def _follow(passage: Passage, troubles: dict[tuple[str, ...], _Trouble], step: Step, position: int) -> Iterator[Claim]:
    key, tried = (step.directory, *step.key), []
    if earlier := troubles.pop(key, None):
        is_cured_by_form = not step.failed and _is_variant(step, earlier)
        if claim := _skill(passage, earlier, _cure_in(step, earlier) if is_cured_by_form else _cure(earlier), step):
            yield claim
        else:
            tried = [*earlier.tried, *((position, lasting(remedy)) for remedy in earlier.remedies)]
    for other, trouble in list(troubles.items()):
        if not step.failed and _asks_again(step, trouble.failure) and (remedies := _cure(trouble)):
            del troubles[other]
            yield from filter(None, [_skill(passage, trouble, remedies, step)])
        elif not step.failed and _is_variant(step, trouble):
            del troubles[other]
            if claim := _skill(passage, trouble, _cure_in(step, trouble), step):
                yield claim
        elif step.effect == "look" or _only_asks(step):
            trouble.looks.append(step)
        elif earlier or _is_a_check(step):
            # A check is no remedy for another, though it may say what the other did not.
            trouble.diagnosis = step if _tells_more(step, trouble) and not earlier else trouble.diagnosis
        elif _tells_more(step, trouble):
            trouble.diagnosis = step
        elif step.failed:
            trouble.tried.append((position, lasting(step)))
        elif _shares_a_word(trouble.failure, step) or not any(
            _shares_a_word(t.failure, step) for t in troubles.values()
        ):
            trouble.remedies.append(step)
    if step.failed and not parse_output(step.output).is_policy:
        troubles[key] = _Trouble(step, position, step, tried=tried)


def _only_asks(step: Step) -> bool:
    """Whether it is a request that sends nothing and saves nothing."""
    return step.key[0] == "curl" and not any(map(_SENDS_OR_SAVES.fullmatch, step.key)) and len(step.pipeline.parts) == 1


def _is_a_check(step: Step) -> bool:
    is_named_so = bool(_CHECK.search(" ".join(step.key))) and not step.pipeline.main.installs
    return step.pipeline.main.tests or (is_named_so and not {"--fix", "--write"}.intersection(step.key))


def _asks_again(step: Step, failure: Step) -> bool:
    """Whether a look is the failed one with other options, which change only how it answers."""
    operands = [[word for word in each.key if not word.startswith("-")] for each in (step, failure)]
    return failure.effect == "look" and operands[0] == operands[1]


def _tells_more(step: Step, trouble: _Trouble) -> bool:
    is_later = step.call is not trouble.failure.call
    return step.failed and is_later and not trouble.diagnosis.errors and not trouble.edited


def _cure(trouble: _Trouble) -> list[Step]:
    """Those of the commands since the failure that may have cured it."""
    # What was run together with the failure did not help then, so it only shows that the fault passed by itself.
    beside_it = takewhile(lambda p: p.key != trouble.failure.key, pipelines_of(command_of(trouble.failure.call)))
    in_vain = {pipeline.key for pipeline in beside_it}
    remedies, failure = [remedy for remedy in trouble.remedies if remedy.key not in in_vain], trouble.diagnosis
    if trouble.edited:
        # The edit may be the cure. A command shares the credit only if the error itself points to it.
        return [remedy for remedy in remedies if _points_to(failure, remedy)]
    if is_code_mistake(failure.error) and any(remedy.pipeline.main.git for remedy in remedies):
        return []  # Other code was checked out.
    # Of several commands in one message, those that are about the error's subject were meant for it.
    named = [remedy for remedy in remedies if _shares_a_word(failure, remedy)]
    beside = [r for r in remedies if r.key[0] not in _PREPARING and any(r.entry is n.entry for n in named)]
    return [remedy for remedy in remedies if remedy in named or remedy not in beside]


def _shares_a_word(failure: Step, remedy: Step) -> bool:
    return not _GENERAL.issuperset(set(terms(failure.error)) & set(terms(remedy.command)))


def _points_to(failure: Step, remedy: Step) -> bool:
    installs_what_is_missing = bool(_MISSING.search(failure.error)) and remedy.pipeline.main.installs
    is_quoted = remedy.command in failure.output and remedy.key != failure.key
    return failure.met_a_hazard and (is_quoted or installs_what_is_missing)


def _skill(passage: Passage, trouble: _Trouble, remedies: Sequence[Step], rerun: Step) -> Claim | None:
    failure, diagnosis = trouble.failure, trouble.diagnosis
    if not remedies or (rerun.failed and diagnosis is not failure):
        return None
    gone = [line for line in diagnosis.errors if not rerun.shows(line.text)]
    is_advised = any(remedy.command in failure.output and remedy.command not in rerun.output for remedy in remedies)
    if rerun.failed and not is_advised:
        # It fails still, so the line that went must be more telling than any that stayed.
        stayed = max((line.rank for line in failure.errors if rerun.shows(line.text)), default=Rank.NOTHING)
        gone = [line for line in gone if line.rank > stayed or line.rank == stayed >= Rank.TROUBLE]
    done = [step for remedy in remedies for step in (finder_of(remedy, trouble.looks), remedy) if step]
    command, steps = lasting(failure), list(dict.fromkeys(map(lasting, done)))
    quotable = all(
        len(c) <= MAX_COMMAND
        and not re.search("[`\n]", c)
        and not SCRATCH.search(relative_to(passage.origin.project, c))
        for c in (command, *steps)
    )
    evades = evades_a_guard(rerun.command) and not evades_a_guard(command)
    if not gone or len(steps) > MAX_STEPS or not quotable or evades:
        return None
    error = gone[0].text
    sources = [
        passage.source(diagnosis.entry, error, output_of=diagnosis.call),
        *(passage.source(remedy.entry, lasting(remedy)) for remedy in remedies),
    ]
    if rerun.entry is not remedies[-1].entry:
        sources.append(passage.source(rerun.entry, f"{lasting(rerun)} got past the error"))
    tried = tuple(dict.fromkeys(command for _, command in trouble.tried if command not in steps))
    is_explained = any(
        _points_to(failure, r) or _shares_a_word(failure, r) or r.command in trouble.heard for r in remedies
    )
    if rerun.failed and rerun.met_a_hazard and not (is_explained or is_advised or is_tally(rerun.output)):
        return None  # Another error may only have come first.
    is_a_precaution = failure.effect != "look" and all(map(is_harmless, remedies)) and rerun is not remedies[-1]
    return Claim(
        "skill",
        (trigger_for if is_a_precaution else trigger_after)(command, lasting_error(error)),
        tuple(sources),
        steps=tuple(map(step_for, steps)),
        tried=tried[:8],
        tentative=bool(trouble.heard) and not is_explained,
    )


def _cure_in(variant: Step, trouble: _Trouble) -> list[Step]:
    """What cured a command that passed in another form: that form, or what was run before it."""
    remedies = _cure(trouble)
    added = " ".join(
        word.partition("=")[0] for word in variant.command.split() if word not in trouble.failure.command.split()
    )
    is_only_a_prefix = variant.key == trouble.failure.key and variant.directory == trouble.failure.directory
    return remedies if remedies and is_only_a_prefix and added not in trouble.failure.output else [*remedies, variant]


def _is_variant(step: Step, trouble: _Trouble) -> bool:
    """Whether a step is the failed command with another option, variable, launcher or program."""
    failure = trouble.failure
    old, new, error = failure.key, step.key, failure.error
    if trouble.edited or is_code_mistake(error):
        return False
    if old == new:
        sets_a_variable = any("=" in word for word in set(step.command.split()) - set(failure.command.split()))
        return sets_a_variable or (bool(step.directory) and not failure.directory)
    dropped, added = [word for word in old if word not in new], [word for word in new if word not in old]
    if _MISUSED.search(error):
        is_named = len(dropped) == 1 and dropped[0].partition("=")[0].lstrip("-") in error
        return old[:2] == new[:2] and is_named and len(added) <= 2
    if len(new) > 1 and old[-len(new) :] == new and len(dropped) <= 2:
        # The launcher in front was missing, or did not know the program.
        return bool(_NO_SUCH_COMMAND.search(error)) and any(word in error for word in (*dropped, new[0]))
    if len(old) == len(new) > 1 and old[1:] == new[1:]:
        return old[0] in error and bool(_MISSING.search(error))
    # An option that picks fewer tests, or looks at something else, cures nothing.
    takes_options = step.effect == "run" and not _is_a_check(step) and not set(added) & {"--continue", "--dry-run"}
    is_launched = step.pipeline.main.words[-len(failure.pipeline.main.words) :] == failure.pipeline.main.words
    is_launched = is_launched or new[-len(old) :] == old
    if _is_a_check(step) and any(map(_PICKS_TESTS.match, added)) and not is_launched:
        return False
    is_option = (
        bool(added) and added[0].startswith("-") and (takes_options or added[0].partition("=")[0] in failure.output)
    )
    # A launcher may only swallow the exit code.
    is_launched = is_launched and not any(
        line.rank >= Rank.TROUBLE for line in step.errors[:1] if len(step.output) < 400
    )
    return bool(added) and (is_launched or (not dropped and is_option))
