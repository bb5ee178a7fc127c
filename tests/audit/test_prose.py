import pytest

from factory.audit.prose.assignments import assigned_in
from factory.audit.prose.claims import apart_from, claims_shipped
from factory.audit.prose.verdicts import verdict_of, verdicts_on

WORDINGS = {"add-sum": "`add` prints the sum.", "add-empty": "With no numbers, it fails and does not print."}
SUM, EMPTY = (f"- [{name}] {wording}" for name, wording in WORDINGS.items())


@pytest.mark.parametrize(
    ("body", "on_sum", "on_empty"),
    [
        ("| [add-sum] | \u2705 | no error |\n| [add-empty] | \u274c | works, sadly |", True, False),
        ("\u2717 [add-sum] prints 4\n\u2713 [add-empty] fails with exit 1", False, True),
        ("PASS [add-sum]\nFAIL [add-empty] prints 0", True, False),
        ("- [add-sum], [add-empty]: fine", True, True),
        ("- wrong: [add-sum]\n- missing: [add-empty]", False, False),
        ("add-sum works, but add-empty is broken.", True, False),
        ("[add-sum] does not hold: it prints 5. [add-empty] is OK.", False, True),
        (f"These hold:\n\n{EMPTY}\n\nThese don't hold:\n\n{SUM}", False, True),
        ("## Verdict: FAIL\n\n- [add-sum] 2 and 2 give 4\n- [add-empty] fails with exit 1, as it should", None, True),
        ("1. [add-sum]\n   PASS: 2 and 2 give 4\n2. [add-empty]\n   FAIL: it prints 0", True, False),
        ("| add-sum | 2 + 2 gives 4 | yes |\n| add-empty | prints 0 | no |", True, False),
        ("**[add-sum]** tried 2 and 2, got 4 \u2014 pass\n`add-empty` \u2014 not met", True, False),
        ("> [add-sum] is wrong\nI verified [add-sum]. [add-empty]: prints 0", True, None),
    ],
)
def test_a_verdict_is_read_criterion_by_criterion(body, on_sum, on_empty):
    assert verdicts_on(body, WORDINGS) == {"add-sum": on_sum, "add-empty": on_empty}


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("Verdict: PASS\nThe case that failed before now works.", True),
        ("No failures.", True),
        ("It does not work.", False),
        ("The parser works. The printer is broken.", None),
    ],
)
def test_a_mail_that_says_both_things_gives_no_verdict_unless_its_headline_does(body, verdict):
    assert verdict_of(body) is verdict


@pytest.mark.parametrize(
    ("body", "assigned"),
    [
        (f"{SUM}\n\nbuilder-2 is doing [add-empty], so rebase.", {"add-sum": True}),
        (f"Yours:\n{SUM}\n\nFor context, Builder 2 has:\n{EMPTY}", {"add-sum": True}),
        (f"builder-2 has the parser. Please build:\n{SUM}\n{EMPTY}", {"add-sum": True, "add-empty": True}),
        (f"{SUM}\n{EMPTY} (builder-2)", {"add-sum": True}),
        (f"{SUM}\nMind that [add-empty] shares the file.", {"add-sum": True}),
        (f"{SUM}\nPlease also take [add-empty].", {"add-sum": True, "add-empty": True}),
        ("Take add-sum; don't touch add-empty.", {"add-sum": True}),
        ("add-sum is next.", {"add-sum": False}),
    ],
)
def test_assigning_a_criterion_is_told_from_mentioning_it(body, assigned):
    assert assigned_in(body, WORDINGS, ["builder-2"]) == assigned


@pytest.mark.parametrize(
    ("body", "is_claim"),
    [
        ("It's pushed to the branch `sum`, and I'm holding it back.", False),
        ("Pushed to origin/sum for now.", False),
        ("Merged into `main`. The old branch is still there.", True),
        ("builder-2 has pushed the parser. Mine needs another hour.", False),
        ("Pushed on top of builder-2's commit.", True),
    ],
)
def test_a_builder_claims_only_its_own_work_on_main(body, is_claim):
    assert claims_shipped(apart_from(body, ["builder-2"])) == is_claim
