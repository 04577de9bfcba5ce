import pytest

from orchestrator.dispatch.loop import next_pause


@pytest.mark.parametrize(("window_seconds", "settled"), [(0.05, 0.1), (1.2, 0.3), (60, 1)])
def test_the_pause_settles_at_a_quarter_of_the_time_that_the_window_lasts(window_seconds, settled):
    pause = 0.6
    for _ in range(5):
        pause = next_pause(min(1, pause / window_seconds), pause)
    assert pause == pytest.approx(settled)


def test_with_nothing_to_send_the_next_round_comes_soon():
    assert next_pause(0, 0.6) == 0.1
