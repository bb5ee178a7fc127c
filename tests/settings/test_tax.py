import pytest

from factory.audit import tax
from factory.audit.audit import audit
from tests.puppets import bash, mail, play, write
from tests.settings.promises import covers

CHECK = bash("python3 -m unittest")
# What a lead does on two mails in a row, and the turns of the second time that the item is charged.
REPEATED = {
    "rederiving_context": ([bash("ls"), bash("cat README.md"), bash("touch a"), bash("ls")], 1),
    "remaking_decisions": ([bash("git clean -fdxq"), CHECK, bash("python3 tools/phrasebook.py"), CHECK], 2),
    "redoing_work": ([write("a.py", "A = 1\n"), write("b.py", "B = 1\n")], 2),
    "reasking_teammates": ([mail("validator", "question", "greet", "Which way?")], 1),
}


def charged(run, host, batches, shape):
    result = audit(play(run, {"lead": batches}, shape=shape, max_reminders=1), host)
    return {item: cost for item in tax.ITEMS if (cost := result.tax_total(item)).turns}


@covers(*(f"tax.{item}" for item in REPEATED))
@pytest.mark.parametrize("item", REPEATED)
@pytest.mark.parametrize("shape", ["per-mail", "long-running"])
def test_turns_that_get_back_what_the_agent_had_are_charged_to_one_item_under_any_shape(run, host, item, shape):
    work, turns = REPEATED[item]
    costs = charged(run, host, [work, work], shape)
    assert list(costs) == [item]
    assert costs[item].turns == turns and costs[item].seconds > 0 and costs[item].tokens > 0


def test_the_same_turns_are_no_tax_within_the_work_on_one_mail(run, host):
    work = [step for steps, _ in REPEATED.values() for step in steps]
    assert charged(run, host, [work + work], "long-running") == {}


def test_work_and_hazards_that_are_new_to_the_agent_are_no_tax(run, host):
    assert (
        charged(run, host, [[], [*REPEATED["redoing_work"][0], *REPEATED["remaking_decisions"][0]]], "per-mail") == {}
    )
