import shutil

import pytest

from factory.bundled import AGENTS
from factory.errors import BadInput
from factory.minds.simulated.mind import SimulatedMind
from factory.profile import Profile
from factory.simulation.fork import fork
from factory.simulation.record.manifest import Amendment
from factory.transcript.mail import Mail
from factory.transcript.messages import Message, Text
from factory.transcript.prompts import Prompts


def reword(prompts, name, old, new):
    text = (prompts / name).read_text()
    assert old in text
    (prompts / name).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "unread"),
    [
        ("memory.md", "# Skills", "## Skills", "the skills"),
        ("memory.md", "- {{ skill.name }}:", "* {{ skill.name }}:", "the skills"),
        ("memory.md", "{{ rules }}", "", "the rules"),
        ("lessons.md", "# Skills", "## Skills", "the new lessons"),
        ("retired.md", "Retired rule:", "Gone:", "what is retired"),
        ("system.md", "the {{ member.role }}", "a {{ member.role }}", "who it is"),
        ("system.md", "- check: ", "- ", "the checks"),
        ("system.md", "{{ roster }}", "", "the team"),
        ("roster.md", "{{ member.role }}: ", "", "the team"),
    ],
)
def test_a_rewording_that_hides_something_from_the_simulated_mind_is_named(tmp_path, name, old, new, unread):
    prompts = shutil.copytree(AGENTS / "prompts", tmp_path / "prompts")
    reword(prompts, name, old, new)
    (problem,) = Prompts.misreadings(prompts)
    assert problem.startswith(f"{prompts / name}: the simulated mind cannot read {unread}")


def test_other_rewordings_are_free(tmp_path):
    prompts = shutil.copytree(AGENTS / "prompts", tmp_path / "prompts")
    reword(prompts, "system.md", "# The workplace", "## Where you work")
    assert list(Prompts.misreadings(prompts)) == []


def test_a_run_with_an_unreadable_prompt_is_refused_before_it_starts(run, host, tmp_path):
    parent = run()
    reword(parent.path / "inputs/agents/prompts", "memory.md", "# Skills", "## Skills")
    with pytest.raises(BadInput, match=r"memory\.md: .* the heading `# Skills`"):
        fork(parent.path, Amendment(at=5, settings={"seed": 2}), tmp_path / "fork", host)
    assert not (tmp_path / "fork").exists()


def test_the_mind_refuses_mail_if_it_cannot_tell_who_it_is():
    mail = Text(Mail(1, "lead", "bea", "Work", "Please.").render())
    messages = [Message("system", (Text("You are bea, a builder."),)), Message("user", (mail,))]
    with pytest.raises(BadInput, match="You are NAME, the ROLE"):
        SimulatedMind(None, Profile(), 1).respond(messages, [])
