from crawler.monitoring.outcome import Outcome


def test_a_run_that_could_not_start_does_not_say_that_nothing_was_due():
    def explanation(close_reason):
        outcome = Outcome(tallies={}, census={}, now=0, close_reason=close_reason)
        return outcome.why_nothing_was_asked()

    assert "No page was due" in explanation("finished")
    assert explanation("shutdown") is explanation("error") is None
