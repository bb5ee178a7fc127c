"""A fact that only the customer knows is met at once by a lead who asks, and otherwise only after a complaint."""

import pytest

from factory.simulation.record.manifest import LessonTable
from tests.support import FLAWLESS, events, scenario_copy

WISH = "A greeting always ends with an exclamation mark."
QUESTION = "What does a greeting end with?"


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    folder = scenario_copy(tmp_path_factory.mktemp("unsaid"))
    for path, old, new in [
        ("scenario.toml", '"acceptance.Greeter.test_hello"', f'\ncomplaint = "{WISH}"'),
        ("scenario.toml", 'two phrases."', f'\nanswers = [{{ about = "greeting end", text = "{WISH}" }}]'),
        ("bank/greet.toml", "[criteria.say-hello]", f'\npreference = "exclamation mark"\nquestion = "{QUESTION}"'),
    ]:
        (folder / path).write_text((folder / path).read_text().replace(old, old + new))
    return folder


@pytest.mark.parametrize(
    ("rules", "to_customer"),
    [
        ([], ["question", "closed"]),
        (["Never ask the customer anything."], ["closed", "closed"]),
        ([WISH], ["closed"]),
    ],
)
def test_the_lead_asks_unless_it_knows_or_is_told_not_to(run, scenario, rules, to_customer):
    played = run(scenario, profile=FLAWLESS, learning="none", lessons=[LessonTable(rule=rule) for rule in rules])
    mails = [mail for mail in events(played, "mail", sender="lead") if mail.to == "customer"]
    assert [mail.status for mail in mails] == to_customer
    assert played.summary.criteria_met == 2
