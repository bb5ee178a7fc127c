from factory.memory.forum import posts_in
from factory.memory.memory import Memory
from factory.minds.simulated.actions import Result
from factory.minds.simulated.forum import look_up
from tests.support import FLAWLESS, events


def advice_in(output, error="Error: `it` broke"):
    asking = look_up(error)
    next(asking)
    try:
        asking.send([Result(output)])
    except StopIteration as answered:
        return answered.value


def test_a_remedy_that_one_agent_posts_spares_another_the_search(run):
    alone, together = (run("hub", profile=FLAWLESS, learning="none", forum=forum) for forum in (False, True))
    searches = [sum("-icIF" in str(ran.arguments) for ran in events(made, "tool")) for made in (alone, together)]
    assert searches[1] < searches[0] / 2
    with Memory.open(together.path / "memory") as memory:
        posted = " ".join(post.body for post in posts_in(memory))
    assert all(hazard.remedy in posted for hazard in together.scenario.spec.hazards)
    assert together.summary.criteria_met == alone.summary.criteria_met


def test_a_corrected_post_and_a_post_on_another_error_are_passed_over():
    posts = [
        "post-1 by a; corrected by post-3\n> Error: `it` broke\n> Always run `make old`.",
        "post-2 by b\n> Error: that broke\n> Always run `make other`.",
        "post-3 by c; corrects post-1\n> Error: `it` broke\n> Always run `make new`.",
    ]
    assert advice_in("\n\n".join(posts)) == ["post-3", "make new"]
    assert advice_in("No post fits.") == []
