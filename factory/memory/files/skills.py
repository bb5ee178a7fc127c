"""Skills as Agent Skills folders: how one is worded and written, and how any is read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from factory.memory.lessons import Source
from factory.memory.words import STOP_WORDS, terms
from factory.transcript.pipelines import key_of, pipelines_of
from factory.transcript.text import digest, one_line

FILE = "SKILL.md"
MAX_DESCRIPTION = 1024
MAX_NAME = 56
MAX_FRONT_MATTER = 16 * 1024

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_OURS = re.compile(r'name: "[a-z0-9-]+"\ndescription: ("(?:[^"\\\n]|\\["\\])*")\nmetadata:\n  id: "\w+"')
_ID = re.compile(r'^[^\n]{0,12}\bid: "(skill-?\w+)"$', re.MULTILINE)
_STEPS = re.compile(r"^#+ *steps *\n(.*?)(?=^#+ |\Z)", re.DOTALL | re.MULTILINE | re.IGNORECASE)
_QUOTED = re.compile(r"`([^`\n]+)`")
_PATH = re.compile(rf"([\w.-]+)[/\\]{re.escape(FILE)}")
_FAILS_WITH = "fails with: "
_NAME_FILLER = STOP_WORDS | {"use", "running", "fails", "error", "fatal", "cd", "run", "python3"}


@dataclass(frozen=True)
class SkillFile:
    name: str
    description: str
    markdown: str
    id: str
    owner: str | None

    @cached_property
    def lesson(self) -> tuple[str, str]:
        """What the skill teaches, apart from who learned it and where."""
        return trigger_key(self.description), steps_in(self.markdown) or self.markdown


def path_for(name: str) -> str:
    return f"skills/{name}/{FILE}"


def name_in(text: str) -> str:
    """The name of the skill whose file a path or a command mentions, or nothing."""
    found = _PATH.search(text)
    return found[1] if found else ""


def trigger_for(command: str, *errors: str) -> str:
    return f"Use before running `{command}`" + "".join(f", or when it {_FAILS_WITH}{error}" for error in errors)


def trigger_after(command: str, error: str) -> str:
    """The trigger of a remedy that is no precaution: run with nothing wrong, it is useless or does harm."""
    return f"Use when `{command}` {_FAILS_WITH}{error}"


def trigger_for_need(user: str, thing: str) -> str:
    return f"Use before trying {user}, which needs the {thing}."


def command_of(trigger: str) -> str:
    quoted = _QUOTED.search(trigger)
    return quoted[1] if quoted else ""


def error_of(trigger: str) -> str:
    return trigger.partition(_FAILS_WITH)[2]


def trigger_key(trigger: str) -> str:
    """A key that two triggers share if they differ only in counts, line numbers, hashes or word endings."""
    return " ".join(terms(re.sub(r"\b(?![45]\d\d\b)(?:\d+|(?=[a-f]*\d)[0-9a-f]{7,})\b", "", trigger)))


def is_a_precaution(trigger: str) -> bool:
    return trigger.startswith("Use before ")


def is_one_trouble(*triggers: str) -> bool:
    """Whether skills with one remedy are for one trouble: the same command or error, or one of them names none."""
    commands = {key_of(command_of(text)) for text in triggers}
    errors = {trigger_key(error_of(text)) for text in triggers}
    return len(commands) == 1 or () in commands or (len(errors) == 1 and "" not in errors)


def step_for(command: str) -> str:
    return f"Run `{command}`."


def commands_in(steps: Sequence[str]) -> tuple[str, ...]:
    return tuple(command for step in steps for command in _QUOTED.findall(step))


def remedy_key(steps: Sequence[str]) -> str:
    """A key that two lists of steps share if they run the same programs with the same arguments."""
    ran = [[(p.directory, p.key) for command in commands_in([step]) for p in pipelines_of(command)] for step in steps]
    return digest(
        *(
            item
            for step, pipelines in zip(steps, ran, strict=True)
            for item in (pipelines if step.startswith("Run `") else [step])
        )
    )


def steps_in(markdown: str) -> str:
    section = _STEPS.search(markdown)
    return section[1].strip() if section else ""


def instructions_in(markdown: str) -> str:
    """A skill's steps, or all its body where it has no section of that name."""
    body = markdown[front.end() :] if (front := _FRONT_MATTER.match(markdown)) else markdown
    return steps_in(body) if _STEPS.search(body) else body


def id_in(markdown: str) -> str:
    found = _ID.search(markdown)
    return found[1] if found else ""


def name_for(trigger: str) -> str:
    words = re.findall(r"[a-z][a-z0-9]+", re.sub(r"\w+(?:Error|Exception):", "", trigger).lower())
    name = "-".join(list(dict.fromkeys(word for word in words if word not in _NAME_FILLER))[:6])
    return name[:MAX_NAME].strip("-") or f"skill-{digest(trigger)[:6]}"


def render(
    item_id: str, name: str, trigger: str, steps: Sequence[str], tried: Sequence[str], sources: Sequence[Source]
) -> str:
    # Some readers end the front matter at any three hyphens.
    description = re.sub(r"-{3,}", "--", one_line(trigger, MAX_DESCRIPTION))
    lines = ["---", f'name: "{name}"', f"description: {json.dumps(description, ensure_ascii=False)}"]
    lines += ["metadata:", f'  id: "{item_id}"', "---", "", "## Steps", ""]
    lines += [f"{number}. {step}" for number, step in enumerate(steps, 1)]
    lines += ["", "## Evidence", ""]
    for source in sources:
        quote = one_line(source.quote, 200).replace("`", "'")
        lines.append(f"- {one_line(source.session)}, message {source.message}: {quote}".removesuffix(": "))
    lines += [f"- Did not help: {command}" for command in tried]
    return "\n".join(lines) + "\n"


def parse(markdown: str, folder_name: str, owner: str | None) -> SkillFile:
    """Reads a SKILL.md as leniently as agents do: with no usable front matter, the first line is the description."""
    front = _FRONT_MATTER.match(markdown)
    body = markdown[front.end() :] if front else markdown
    description = _description(front[1]) if front else ""
    description = description or next((line.strip("# ") for line in body.split("\n") if line.strip("# ")), "")
    item_id = id_in(markdown) or f"file-{digest(owner, folder_name)[:10]}"
    return SkillFile(folder_name, one_line(description, MAX_DESCRIPTION), markdown, item_id, owner)


def renamed(skill: SkillFile, name: str) -> SkillFile:
    markdown = re.sub(r"(?m)^name:.*$", lambda _: f"name: {json.dumps(name)}", skill.markdown, count=1)
    return SkillFile(name, skill.description, markdown, skill.id, skill.owner)


def _description(front_matter: str) -> str:
    if ours := _OURS.fullmatch(front_matter.replace('id: "skill-', 'id: "')):
        return str(json.loads(ours[1], strict=False))
    import yaml

    try:
        fields = yaml.load(front_matter[:MAX_FRONT_MATTER], yaml.BaseLoader)
        found = next(value for key, value in fields.items() if key.lower() == "description")
    except (yaml.YAMLError, AttributeError, StopIteration, RecursionError):
        # People leave a colon unquoted, which YAML refuses.
        line = re.search(r"(?mi)^description:(.*)$", front_matter)
        found = line[1] if line else ""
    return found.strip() if isinstance(found, str) else ""
