"""The frame's prompts: strict Jinja templates in the run's inputs, and the readers of what they render.

The templates are data, so they can be reworded. `Prompts.misreadings` says when the readers no longer follow.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace

from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from factory.bundled import AGENTS
from factory.english import markdown
from factory.errors import BadInput
from factory.transcript.mail import CUSTOMER, DOMAIN
from factory.transcript.messages import ContextRef, Text
from factory.userfiles import read_text

IDENTITY_FORM = "You are NAME, the ROLE"


def identity_in(system: str) -> tuple[str, str] | None:
    """The agent's name and role."""
    found = re.search(r"You are ([\w-]+), the ([\w-]+)", system)
    return (found[1], found[2]) if found else None


def roster_in(text: str) -> dict[str, str]:
    """Each teammate's role, by name."""
    return {name: role for role, name in re.findall(r"(?m)^- ([\w-]+): ([\w-]+)@\S+$", text)}


def checks_in(system: str) -> list[str]:
    return re.findall(r"(?m)^- check: `(.+)`$", system)


def split_at_skills(memory: str) -> tuple[str, dict[str, str]]:
    """The text before the list of skills, and each skill's description by name."""
    rules, _, skills = memory.partition("\n# Skills\n")
    return rules, dict(re.findall(r"(?m)^- ([\w-]+): (.+)$", skills))


def rules_in(memory: str) -> list[str]:
    return markdown.rules_in(split_at_skills(memory)[0])


def retired_in(text: str) -> tuple[list[str], list[str]]:
    """The rules, and the names of the skills, that no longer apply."""
    return re.findall(r"(?m)^Retired rule: (.+)$", text), re.findall(r"(?m)^Retired skill: (.+)$", text)


def max_tokens_in(request: str) -> int | None:
    """How long a summary or a note may be, if the request for it says."""
    found = re.search(r"at most (\d{1,9}) tokens", request)
    return int(found[1]) if found else None


class Prompts:
    def __init__(self, folder: Path, checks: Sequence[str], starter_rules: str) -> None:
        self._folder = folder
        # A run from an earlier release lacks the templates that have been added since.
        files = {path.stem: path for path in (*AGENTS.glob("prompts/*.md"), *folder.glob("*.md"))}
        self._sources = {name: read_text(path) for name, path in files.items()}
        rules = "\n".join(filter(None, (line.replace("\xa0", " ").rstrip() for line in starter_rules.split("\n"))))
        self._constants = {"checks": checks, "starter_rules": rules, "domain": DOMAIN}

    def render(self, name: str, **values: object) -> str:
        try:
            return _compile(self._sources[name]).render(**self._constants, **values).strip()
        except (TemplateError, KeyError) as error:
            raise BadInput(f"{self._folder / name}.md: the template cannot be used: {error}") from None

    def system(self, member: object, roster: Iterable[object], *, forum: bool = False) -> Text:
        """The system prompt of a member, who has a `name`, a `role` and a role's `prompt`."""
        return Text(self.render("system", member=member, forum=forum, roster=self.render("roster", roster=roster)))

    def context(self, kind: str, **values: object) -> ContextRef:
        return ContextRef(kind, self.render(kind, **values))

    @classmethod
    def misreadings(cls, folder: Path) -> Iterator[str]:
        """Renders the templates with known values, and names each value that the readers do not get back."""
        prompts = cls(folder, ["make test"], "- Be brief.")
        member = SimpleNamespace(name="ada", role="builder", prompt="")
        skill = SimpleNamespace(name="mend", description="Use when it breaks.")
        system = prompts.system(member, [member]).text
        memory = prompts.render("memory", rules="- Pull first.", skills=[skill])
        lessons = prompts.render("lessons", rules=["Pull first."], skills=[skill])
        retired = prompts.render("retired", rules=["Pull first."], skills=[skill.name])
        team = {"ada": "builder", CUSTOMER: CUSTOMER}
        has_roster = roster_in(prompts.render("roster", roster=[member])) == team
        for name, is_read, what, form in [
            ("system", identity_in(system) == ("ada", "builder"), "who it is", f"the words `{IDENTITY_FORM}`"),
            ("system", checks_in(system) == ["make test"], "the checks", "a line ``- check: `COMMAND` `` for each"),
            ("system", roster_in(system) == team or not has_roster, "the team", "`{{ roster }}` on lines of its own"),
            ("roster", has_roster, "the team", "a line `- ROLE: NAME@DOMAIN` for each member and the customer"),
            ("memory", {"Be brief.", "Pull first."} <= {*rules_in(memory)}, "the rules", "them above the skills"),
            (
                "memory",
                split_at_skills(memory)[1] == {skill.name: skill.description},
                "the skills",
                "the heading `# Skills`, and below it a line `- NAME: DESCRIPTION` for each",
            ),
            (
                "lessons",
                (rules_in(lessons), split_at_skills(lessons)[1]) == (["Pull first."], {skill.name: skill.description}),
                "the new lessons",
                "only headings and rules above `# Skills`, and below it a line `- NAME: DESCRIPTION` for each skill",
            ),
            (
                "retired",
                retired_in(retired) == (["Pull first."], [skill.name]),
                "what is retired",
                "a line `Retired rule: RULE` or `Retired skill: NAME` for each",
            ),
        ]:
            if not is_read:
                yield f"{folder / name}.md: the simulated mind cannot read {what} from this prompt. It needs {form}"


@lru_cache(maxsize=64)
def _compile(source: str) -> Template:
    # Sandboxed, because a replay renders the templates of someone else's run.
    return SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True).from_string(source)
