from factory.scenario.tables import Answer, Criterion
from factory.simulation.answers import answer_to

ANSWERS = [Answer(about="restocking fee", text="It is 12 per cent.")]
CRITERIA = [Criterion(id="paid-removes", text="`paid NAME` removes the earliest bill of that name.")]


def test_the_customer_answers_each_question_with_what_it_knows_or_has_asked_for_or_else_leaves_it_open():
    body = "Hello. What is the restocking fee? Does `paid` remove a later bill of that name? Do you want colours?"
    fee, bills, colours = "\n".join(answer_to(body, ANSWERS, CRITERIA)).split("\n\n")
    assert fee == "It is 12 per cent."
    assert bills.startswith("> Does `paid`") and bills.endswith(CRITERIA[0].text)
    assert colours.startswith("> Do you want colours?\nI had not thought")


def test_a_question_in_other_words_is_told_what_the_customer_does_know_of():
    assert answer_to("What is `restocking_fee`?", ANSWERS, CRITERIA) == ["It is 12 per cent."]
    assert "restocking fee" in answer_to("What do returns cost?", ANSWERS, CRITERIA)[-1]
