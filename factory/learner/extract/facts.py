"""Facts and decisions: what was said to hold, if it will still hold when the task is over."""

import re
from collections.abc import Iterator
from dataclasses import replace

from factory.english import reach
from factory.learner.extract.decisions import REASON_CLAUSE, decided_by, decision_in
from factory.learner.extract.instructions import instruction_in
from factory.learner.extract.retractions import retracted_by
from factory.learner.extract.statements import CREDENTIALS, Statement, statement_in, without_lead_in
from factory.learner.outputs import parse_output
from factory.learner.passage import Passage, Utterance
from factory.learner.sentences import prose
from factory.memory.lessons import Claim
from factory.memory.words import terms
from factory.transcript.repeats import once_per_text
from factory.transcript.text import one_line

MAX_LEAD_WORDS = 3
MAX_REFUSAL_CHARACTERS = 400

_UNSURE = re.compile(
    r"(?i)\b(?:maybe|perhaps|probably|might|i (?:think|guess|suspect|wonder))\b|^(?:if|suppose|what if)\b"
)
# An agent thinking aloud, pointing at what is on its screen, or listing its changes under bold labels.
_CHATTER = re.compile(
    r"(?i)^(?:\*\*|(?:so|but|wait|hmm+|ah|oh|now|these|those|this|that|both|good|great|perfect|you're)\b)"
    r"|\b(?:let me|need to|i'll|should)\b"
)
_IN_PROGRESS = re.compile(r"(?i)\b(?:now|still|currently|already|just|yet|so far)\b")
_APPRAISAL = re.compile(
    r"(?i)\b(?:correctly|properly|the same|matches|up from|down from|to pick up|branch|but currently)\b|\*\*|%"
)
_SETTING = re.compile(r"\d|\w[/._]\w")
# What a task is made of. Whatever is said of these is over when the task is.
_OF_THE_TASK = re.compile(
    r"""(?ix)\b(?:bug|issue|problem|error|failure|cause|fix|change|diff|commit|pr|conflict|code|result|output|status|piece|half|halve
    |task|step|plan|comment|feedback|review|finding|work|progress|rest|other|difference|reason|question|answer|idea|goal|option)e?s?$
    |^(?:both|all|each|only|my\ (?:change|last)|your|\d|remaining
    |(?:the\ )?(?:new|old|current|existing|actual|mock|first|second|last|same|only|other)\b)"""
)
_A_STATE = re.compile(
    r"(?i)(?:use|progress|place|sync|order|flight|conflict|fine|good|clean|green|red|ready|done|broken|down|up|empty|correct|wrong"
    r"|right|ok|okay|missing|busy|free|gone|stale|slow|there|here|live|complete|top|main|master|origin\S*)\b(?![./])"
)
# What outlasts any task: the project, what it runs on, and what it is built and checked with.
_FIXTURE = re.compile(
    rf"""(?ix)\b(?:project|repo|repository|codebase|monorepo|team|app|api|service|server|database|db|cache|queue|gateway|registry|cluster
    |host|port|staging|production|ci|pipeline|linter|formatter|compiler|build|suite|docs|documentation|settings?|config\w*|default
    |timeout|version|logs|{CREDENTIALS})\b|^`[a-z][\w.-]*\ [^`]+`$"""
)
# What a tool cannot do or does not allow. It is learned by running into it, and stays so.
_LIMIT = re.compile(
    r"""(?ix)(?P<subject>(?:[\w`'./:@()-]+\ ){1,6}?)(?:(?:does|do)(?:\ not|n't)\ (?:support|allow|accept|respect
    |preserve|ship|work\ (?:on|with|in))
    |(?:is|are)(?:\ not|n't)\ (?:supported|allowed|available\ (?:on|in)|installed)
    |(?:is|are)\ (?:forbidden|deprecated|git-?ignored)
    |only\ (?:supports|accepts|works\ (?:on|with|in))|forbids|disallows|has\ a\ known\ (?:bug|issue|limitation))\b"""
)
_ASIDE = re.compile(r"(?i); | \(| [-\u2013\u2014] |,? (?:because|since|so|which)\b|(?<=ed) as |[.!]+$")
# A custom of the project, or a demand of its checks, whatever code it names.
_CUSTOM = re.compile(
    r"""(?ix)(?:(?:the|our)\ (?:[\w`-]+\ )?(?:linter|formatter|type\ checker|ci|pre-commit\ hook)\ (?:requires|wants
    |enforces|rejects)
    |(?:the|our)\ (?:\w+\ )?convention\ (?:here\ )?is|(?:this\ is|there\ is|there's|it's)\ a\ known\ (?:issue|bug
    |limitation)\ (?:with|in|of)
    |(?:that's|that\ is|this\ is)\ why\ we|we\ use\ (?!it\b|this\b|that\b|the\b))"""
)
# These exit with 0 when they are refused.
_CLIENTS = ("curl", "wget", "http")
# 401 or 403 as a word. The digit comes first because `re` finds a literal start fast.
_REFUSING_STATUS = re.compile(r"4(?<!\w4)0[13]\b")
_ONLY_NOTED = re.compile(r"(?i)warn|disabled|skipping|optional")
_REFUSED = re.compile(
    rf"(?i)\b(?:missing|requires?|needs?|no|without)(?: [\w-]+){{0,3}}?[ _]({CREDENTIALS})\b"
    rf"|({CREDENTIALS}) (?:is )?(?:required|missing|not set)"
)


def statements(passage: Passage) -> Iterator[Claim]:
    for said in passage.utterances:
        sentences = prose(said.text) if said.entry.fresh and not (said.is_a_plan or said.is_pasted) else ()
        for question, answer in said.answers if sentences else ():
            if not any(map(instruction_in, prose(answer))) and (decision := decided_by(question, answer)):
                yield Claim("decision", decision, (passage.source(said.entry, answer),), said.speaker)
        for sentence, following in zip(sentences, (*sentences[1:], ""), strict=False):
            if not _is_asserted(sentence):
                continue
            is_instruction = said.heard and instruction_in(sentence)
            if not is_instruction and (decision := decision_in(sentence, following, said.heard)):
                yield Claim("decision", decision, (passage.source(said.entry, decision),), said.speaker)
            if not is_instruction and _is_a_lasting_fact(sentence, said):
                yield with_parts(Claim("fact", sentence, (passage.source(said.entry, sentence),), said.speaker))


def refusals(passage: Passage) -> Iterator[Claim]:
    """A fact for each call that was refused for want of a credential. Only that word is taken from its output."""
    for action in (step for call in passage.actions for step in call.steps or (call,)):
        called = action.effect == "run" and action.entry.fresh and action.finished
        refused = called and (
            action.failed or (action.command.startswith(_CLIENTS) and _REFUSING_STATUS.search(action.output))
        )
        if refused and (found := _wanted_credential(action.output)):
            subject, needed = f"`{one_line(action.command, 120)}`", (found[1] or found[2]).lower()
            sources = (passage.source(action.entry, found[0], output_of=action.call),)
            yield Claim(
                "fact", f"{subject} needs a {needed}.", sources, subject=subject, relation="needs", value=needed
            )


def with_parts(claim: Claim) -> Claim:
    """A fact with the subject, relation and value that its text states. Any other claim stays as it is."""
    statement = (_limit_in(claim.text) or statement_in(claim.text)) if claim.kind == "fact" else None
    if statement is None:
        return claim
    return replace(claim, subject=statement.subject, relation=statement.relation, value=statement.value)


def _limit_in(sentence: str) -> Statement | None:
    """A limit without the reason or aside that follows it, so that its tellings are one fact."""
    plain = without_lead_in(sentence)
    if not (limit := _LIMIT.match(plain)):
        return None
    return Statement(limit["subject"].strip(), "limit", _ASIDE.split(plain[limit.end("subject") :])[0])


@once_per_text
def _wanted_credential(output: str) -> re.Match[str] | None:
    """The credential that a line of error asks for. A test's name or a warning may mention one too."""
    lines = [line.text for line in parse_output(output).errors[:1]]
    lines += [line for line in output.split("\n") if _REFUSING_STATUS.search(line)]
    is_all_a_refusal = len(output) < MAX_REFUSAL_CHARACTERS and (not lines or _REFUSING_STATUS.search(output))
    asking = [output] if is_all_a_refusal else [line for line in lines if not _ONLY_NOTED.search(line)]
    return next(filter(None, map(_REFUSED.search, asking)), None)


@once_per_text
def _is_asserted(sentence: str) -> bool:
    return (
        not sentence.endswith(("?", ":"))
        and retracted_by(sentence) is None
        and not _UNSURE.search(REASON_CLAUSE.sub("", sentence))
    )


def _is_a_lasting_fact(sentence: str, said: Utterance) -> bool:
    statement = statement_in(sentence)
    if said.is_a_note:
        return bool(statement)
    plain = without_lead_in(sentence)
    limit, is_a_custom = _LIMIT.match(plain), _CUSTOM.match(plain)
    if not (statement or limit or is_a_custom) or reach.names_one_place(sentence) or reach.is_for_now(sentence):
        return False
    if is_a_custom and (said.heard or not plain.lower().startswith(("we", "that"))):
        return True
    if not said.heard and (_CHATTER.search(sentence) or not sentence.endswith(".")):
        return False
    if limit:
        return (
            not reach.names_code(sentence)
            and len(limit["subject"].split()) <= 4
            and not reach.points(limit["subject"])
            and bool(terms(limit["subject"]))
            and not _OF_THE_TASK.search(limit["subject"].strip())
        )
    if (
        not statement
        or _OF_THE_TASK.search(statement.subject)
        or _A_STATE.match(statement.value)
        or reach.names_code(statement.subject)
    ):
        return False
    if said.heard:
        return _is_their_word_on_the_project(plain, statement)
    return _outlasts_the_edit(sentence, statement) and _is_said_for_its_own_sake(plain, statement)


def _is_their_word_on_the_project(sentence: str, statement: Statement) -> bool:
    """Whether a person tells how things are, as against reviewing code or telling what just happened."""
    subject, relation, value = statement
    if reach.names_code(sentence) or reach.points(value) or sentence.endswith("..."):
        return False
    if relation == "needs":
        return bool(_FIXTURE.search(f"{subject} {value}") or _FIXTURE.search(subject))
    if relation == "is" and len(value.split()) > 2 and not _FIXTURE.search(subject):
        return False
    is_main = len(sentence.partition(subject)[0].split()) <= (0 if relation == "is" else 5)
    return is_main and (
        relation != "is" or bool(re.match(r"(?i:the|our|my) |[A-Z`]", subject) or _FIXTURE.search(subject))
    )


def _is_said_for_its_own_sake(sentence: str, statement: Statement) -> bool:
    """Whether a statement opens its sentence and judges nothing. Any other is a step in an argument or a review."""
    is_main = len(sentence.partition(statement.subject)[0].split()) <= MAX_LEAD_WORDS
    return is_main and not _APPRAISAL.search(sentence) and sentence.count("`") % 2 == 0


def _outlasts_the_edit(sentence: str, statement: Statement) -> bool:
    """Whether an agent's statement is about the project. Most of what it says is only about the edit in hand."""
    subject, relation, value = statement
    if not _FIXTURE.search(" ".join(subject.split()[-2:]) if "`" not in subject else subject) or (
        reach.names_code(sentence) and relation != "needs"
    ):
        return False
    if relation == "is":
        return len(value.split()) <= 2 and bool(_SETTING.search(value))
    return not (_IN_PROGRESS.search(sentence) and "`" in value)
