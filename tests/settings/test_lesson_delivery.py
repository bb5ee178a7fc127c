import pytest

from factory.audit.checks.rules import rules_in
from factory.minds.simulated.view import View
from factory.profile import load_profile
from factory.simulation.fork import fork
from factory.simulation.record.manifest import Amendment, LessonTable
from factory.simulation.replay import replay
from tests.puppets import play
from tests.settings.promises import covers, notes
from tests.support import FLAWLESS, events

RULE = LessonTable(rule="Always pull before you start on a piece.")
SKILL = LessonTable(trigger="Use before running `make`", steps=("Run `./configure`.",))


def told(played, kind):
    messages = (message for session in played.transcripts.values() for message in session.values())
    return [message for message in messages if f'<context kind="{kind}">' in message.text]


def last_view(played):
    view = View(load_profile(), 1)
    for message in played.context_of(events(played, "turn-start")[-1]):
        view.absorb(message)
    return view


def amended(parent, host, folder, **changes):
    return fork(parent.path, Amendment(at=events(parent, "turn-end")[0].seq, **changes), folder / "fork", host)


@covers("lesson_delivery=at-start", "lesson_delivery=next-mail")
@pytest.mark.parametrize(("delivery", "times"), [("at-start", 0), ("next-mail", 1)])
def test_an_open_session_is_told_of_new_lessons_once_with_its_next_mail(run, host, tmp_path, delivery, times):
    parent = play(run, {}, lesson_delivery=delivery, max_reminders=3)
    forked = amended(parent, host, tmp_path, lessons=(RULE, SKILL))
    view = last_view(forked)
    assert [rules_in(message, "sync") for message in told(forked, "lessons")] == [[RULE.rule]] * times
    assert (RULE.rule in view.rules, len(view.skills)) == (times, times)
    assert len(list(forked.path.glob("agents/lead/skills/*/SKILL.md"))) == times
    assert (sum(forked.summary.usage.values()) > sum(parent.summary.usage.values())) == times
    assert replay(forked.path, host).first_difference is None


def test_an_open_session_is_told_what_was_retired(run, host, tmp_path):
    parent = play(run, {}, lessons=[RULE, SKILL], max_reminders=2)
    forked = amended(parent, host, tmp_path, forget=tuple(lesson.lesson for lesson in events(parent, "lesson")))
    (message,) = told(forked, "retired")
    assert RULE.rule in last_view(parent).rules and last_view(parent).skills
    assert RULE.rule not in last_view(forked).rules and not last_view(forked).skills
    assert rules_in(message, "sync") == []


def test_a_long_session_uses_a_skill_that_was_learned_after_it_began(run, host):
    played = run("hub", shape="long-running", profile=FLAWLESS)
    assert not events(played, "compaction") and len(events(played, "session-start")) == 4
    assert any(
        read.arguments["path"].endswith("SKILL.md") for read in events(played, "tool", name="read", failed=False)
    )
    assert replay(played.path, host).first_difference is None


@covers("hand_to_learner=task", "hand_to_learner=batch", "hand_to_learner=turn")
@pytest.mark.parametrize(("when", "segments"), [("task", 1), ("batch", 2), ("turn", 5)])
def test_a_session_is_handed_to_the_learner_at_its_end_after_each_batch_or_after_each_turn(run, when, segments):
    played = play(run, {"lead": [notes(2), notes(1)]}, hand_to_learner=when, learning="learner", max_reminders=1)
    assert sum(len(job.batches) for job in events(played, "learner-end")) == segments
