import pytest

from tests.minds.providers import Chat, serving, simulated


@pytest.fixture(scope="module")
def two_minds(run, report):
    paths = []
    for effort in ("low", "high"):
        with serving(Chat(simulated())) as mind:
            fields = {"reasoning": {"effort": effort}}
            paths.append(run(mind=f"{mind}-{'long' * 20}", request_fields=fields, max_turns=2).path)
    return report(*paths)


def test_long_differences_wrap_and_are_spelled_as_they_are_set(two_minds, visit):
    card = visit(two_minds / "index.html", viewport={"width": 1280, "height": 900}).locator("#given")
    assert card.evaluate("card => card.scrollWidth <= card.clientWidth")
    assert "reasoning.effort=high" in card.inner_text() and "long" * 20 in card.inner_text()
