import pytest

from factory.errors import BadInput
from factory.simulation.fork import fork
from factory.simulation.host import Host
from factory.simulation.record.manifest import Amendment
from factory.simulation.replay import replay
from factory.transcript.mind import Reply
from factory.transcript.tool_outputs import STUB, is_masked
from tests.puppets import Puppet, bash, play
from tests.settings.promises import covers, first_context, notes
from tests.support import FLAWLESS, events, factory

EAGER = """
import factory

class Eager(factory.ContextPolicy):
    def is_full(self, context):
        return context.outputs >= 2

    def hands_over(self, context):
        return True
"""


def printing(count, lines=1_000):
    """Turns whose outputs each have about as many tokens as lines."""
    return [bash(f"seq {number} {number + lines}") for number in range(count)]


def outputs_at(played, turn):
    return [call.output for message in played.context_of(turn) for call in message.calls]


@covers("keep_outputs")
def test_all_but_the_last_outputs_are_masked_and_the_transcript_keeps_them(run):
    played = play(run, {"lead": [printing(5)]}, keep_outputs=2)
    assert list(map(is_masked, outputs_at(played, events(played, "turn-start")[-1]))) == [True] * 3 + [False] * 2
    assert not any(STUB in (c.output or "") for m in played.transcripts["lead-1"].values() for c in m.calls)


def test_an_output_that_the_mind_has_yet_to_see_is_never_masked(run):
    played = play(run, {"lead": [[*printing(1), Reply(calls=tuple(printing(3)))]]}, keep_outputs=0)
    assert list(map(is_masked, outputs_at(played, events(played, "turn-start")[-1]))) == [True, False, False, False]


def test_masking_breaks_the_cache_from_the_first_output_that_it_changes(run):
    whole, masked = (events(play(run, {"lead": [printing(4)]}, keep_outputs=n), "turn-end") for n in (9, 2))
    assert whole[3].cached_tokens == whole[2].prompt_tokens + whole[2].completion_tokens
    assert masked[3].cached_tokens == masked[0].prompt_tokens + masked[0].completion_tokens
    assert masked[3].prompt_tokens < whole[3].prompt_tokens - 900


def test_the_folder_knows_exactly_what_the_mind_was_given(run, host, monkeypatch):
    from factory.minds.simulated.mind import SimulatedMind

    given, respond = [], SimulatedMind.respond
    monkeypatch.setattr(SimulatedMind, "respond", lambda mind, ms, ts: given.append([*ms]) or respond(mind, ms, ts))
    played = run(keep_outputs=2, window_tokens=7_000, learning="none")
    assert events(played, "mask") and events(played, "compaction")
    assert [played.context_of(turn) for turn in events(played, "turn-start")] == given
    monkeypatch.setattr("factory.sessions.boundaries.compaction.STUB", "[Masked in other words.]")
    assert replay(played.path, host).first_difference is None


@covers("context_policy")
@pytest.mark.parametrize(("policy", "cuts"), [("summarise", (0, 1, 1)), ("mask", (1, 0, 1)), ("handover", (0, 0, 2))])
def test_a_full_context_is_summarised_masked_or_handed_over(run, policy, cuts):
    played = play(run, {"lead": [printing(18)]}, window_tokens=20_000, context_policy=policy)
    assert tuple(len(events(played, kind)) for kind in ("mask", "compaction", "session-start")) == cuts


def test_masking_that_frees_too_little_is_followed_by_a_summary(run):
    played = play(run, {"lead": [notes(18, tokens=1_000)]}, window_tokens=20_000, context_policy="mask")
    assert events(played, "compaction") and not played.summary.sessions_lost


def test_a_users_policy_can_hand_over_in_the_middle_of_a_mail_and_needs_trust(run, host, tmp_path):
    (file := tmp_path / "own.py").write_text(EAGER)
    script = {"lead": [[*notes(2), Reply("Two are written."), *notes(1)]]}
    played = play(run, script, context_policy=f"{file}:Eager")
    assert all(text in first_context(played, "lead-2") for text in ("Two are written.", "front desk"))
    assert [handled.session for handled in events(played, "mail-handled")] == ["lead-2"]
    file.unlink()
    assert replay(played.path, host).first_difference is None
    with pytest.raises(BadInput, match=r"own\.py:Eager.*\n.*--trust"):
        replay(played.path, Host(sandbox=False))


def test_handovers_do_not_renew_the_turns_that_a_mail_may_take(run, tmp_path):
    (file := tmp_path / "own.py").write_text(EAGER)
    played = play(run, {"lead": [notes(30)]}, context_policy=f"{file}:Eager", max_turns_per_batch=5)
    assert len(events(played, "turn-start", purpose="work")) == 5 and events(played, "session-end", reason="stuck")


@pytest.mark.parametrize(("name", "error"), [("musk", "mask"), ("OWN:Puppet", "subclass of factory.ContextPolicy")])
def test_a_policy_that_is_none_is_refused(run, name, error):
    with pytest.raises(BadInput, match=f"context_policy: .*{error}"):
        run(context_policy=name.replace("OWN", Puppet.respond.__code__.co_filename))


@covers("compact_within=window", "compact_within=room")
@pytest.mark.parametrize(("within", "turns"), [("window", 4), ("room", 3)])
def test_the_tail_is_held_to_a_quarter_of_the_window_or_of_the_room_to_work_in(run, within, turns):
    played = play(run, {"lead": [notes(18, tokens=1_000)]}, window_tokens=20_000, compact_within=within)
    turn = next(turn for turn in events(played, "turn-start") if turn.seq > events(played, "compaction")[0].seq)
    assert len(outputs_at(played, turn)) == turns


@pytest.mark.parametrize("cut", [{}, {"context_policy": "mask"}, {"context_policy": "handover"}, {"keep_outputs": 1}])
def test_in_a_small_window_the_simulated_mind_goes_on_from_where_it_was(run, cut):
    # One long thought would overflow so small a window.
    profile = FLAWLESS | {"compaction_keeps": 1, "thinking_spread": [1, 1], "prefix_tokens": 0}
    roomy, tight = (
        run(shape="long-running", learning="none", profile=profile, **more)
        for more in ({}, {"window_tokens": 5_000, **cut})
    )
    assert events(tight, "turn-start", purpose="compacting")
    assert (tight.summary.criteria_met, tight.summary.mails) == (roomy.summary.criteria, roomy.summary.mails)
    assert len(events(tight, "turn-start", purpose="work")) < 1.3 * roomy.summary.turns


def test_a_fault_in_a_users_own_class_is_named_with_its_line(tmp_path):
    source = "import factory\nclass Odd(factory.ContextPolicy):\n    def is_full(self, c):\n        return c.token\n"
    (tmp_path / "odd.py").write_text(source)
    ran = factory("run", "greeter", "--set", "context_policy=odd.py:Odd", cwd=tmp_path)
    assert ran.returncode == 2 and "odd.py:4: AttributeError" in ran.stderr and "Traceback" not in ran.stderr
    [copy] = tmp_path.glob("runs/*/inputs/named/*odd.py")
    copy.write_text(source.replace("c.token", "False"))
    assert "Mend its copy" in ran.stderr and "Done" in factory("resume", copy.parents[2], "--trust").stdout


@pytest.mark.parametrize(
    ("setting", "reference", "text"),
    [
        ("context_policy", "{}.py:Mine", "import factory\nclass Mine(factory.ContextPolicy): share = 0.1\n"),
        ("mind", "simulated:{}.toml", "slip_rate = 0.1\n"),
    ],
)
def test_a_fork_refuses_a_file_that_was_edited_since_the_run_copied_it(run, host, tmp_path, setting, reference, text):
    (file := tmp_path / f"mine.{'py' if 'class' in text else 'toml'}").write_text(text)
    given = {setting: reference.format(tmp_path / "mine")}
    played = run(**given, learning="none")
    assert fork(played.path, Amendment(at=5, settings=given), tmp_path / "same", host).log_sha256 == played.log_sha256
    file.write_text(text.replace("0.1", "0.2"))
    with pytest.raises(BadInput, match="has changed since the run copied it"):
        fork(played.path, Amendment(at=5, settings=given), tmp_path / "edited", host)


def test_one_long_turn_is_worth_a_summary_in_a_small_window(run):
    played = play(run, {"lead": [notes(3, tokens=1_900)]}, window_tokens=6_500, learning="none")
    assert played.summary.compactions and not played.summary.sessions_lost


def test_a_session_that_its_first_turn_fills_gets_to_see_what_came_of_it(run):
    script = {"lead": [[*notes(1, tokens=3_500), bash("true")]]}
    played = play(run, script, window_tokens=6_500, context_policy="handover", learning="none")
    assert [turn.purpose for turn in events(played, "turn-start")[:3]] == ["work", "work", "compacting"]


def test_the_size_after_a_compaction_is_in_the_models_own_tokens(run):
    profile = FLAWLESS | {"characters_per_token": 2, "thinking_spread": [1, 1]}
    played = run("hub", shape="long-running", learning="none", profile=profile, window_tokens=30_000)
    cut = events(played, "compaction")[0]
    following = next(turn for turn in events(played, "turn-end", session=cut.session) if turn.seq > cut.seq)
    assert cut.tokens_after == pytest.approx(following.prompt_tokens, rel=0.1)
