from types import SimpleNamespace

from crawler.engine.background.clock_steps import Sweeps


def test_a_step_is_swept_up_after_at_once_and_again_for_visits_committed_late():
    now, swept_at = 0, []
    sweeps = Sweeps(SimpleNamespace(now=lambda: now, skew=lambda: 3600 * (now >= 100)))
    for now in range(1000):
        is_outage = now < 102
        if sweeps.is_due() and not is_outage:
            swept_at.append(now)
            sweeps.done()
    assert swept_at == [102, 103, 105, 109, 117, 133, 165, 229]
