import logging

from crawler.monitoring.tally import DailyWarnings


def test_a_warning_is_given_once_a_day(caplog):
    times = [0]
    repeats, logger = DailyWarnings(lambda: times[-1]), logging.getLogger("repeats")
    for at, page in [(0, "/a"), (3600, "/a"), (3600, "/b"), (90_000, "/a")]:
        times.append(at)
        repeats.warn(logger, "%s has gone", page)
    warned = [record.args[0] for record in caplog.records if record.levelno == logging.WARNING]
    assert warned == ["/a", "/b", "/a"]
