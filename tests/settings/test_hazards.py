from tests.settings.promises import covers
from tests.support import FLAWLESS, events


@covers("hazard_rate")
def test_hazards_recur_as_often_as_the_setting_says_and_at_zero_never(run):
    def hits(rate):
        played = run("depot", hazard_rate=rate, learning="none", profile=FLAWLESS, stop_after_tasks=3)
        return len(events(played, "hazard"))

    assert 0 == hits(0) < hits(0.3) < hits(1)
