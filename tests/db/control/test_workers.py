from crawler.config.schema import Config
from crawler.db.control.workers import report
from crawler.db.sql.columns import utc
from crawler.monitoring.overview import Survey

CONFIG = Config.model_validate({"domains": {"shop.test": {}}})
IDLE = {"queued": 0, "given_up": 0, "concurrency": 1, "delay": 1, "is_halted": False}


def condition_after(engine, at, crawl="site", **findings):
    at = utc(at)
    times = {"started_at": at, "seen_at": at, "stopped_at": at}
    worker = {"name": "worker", "crawl": crawl, "is_watching": False, **times}
    state = IDLE | {"domain": "shop.test", "crawl": crawl, "updated_at": at}
    report(engine, worker, [state | {"content_at": None, "fruitless_since": None} | findings])
    return Survey(engine, CONFIG, at).conditions["shop.test"]


def test_a_worker_that_asked_nothing_does_not_hide_a_failing_domain(engine):
    assert condition_after(engine, 10, content_at=utc(10)).state == "fresh"
    assert condition_after(engine, 25, fruitless_since=utc(20)).state == "failing"
    assert condition_after(engine, 26).state == "failing"
    assert Survey(engine, Config(), utc(27)).conditions["shop.test"].state == "fresh"
    assert condition_after(engine, 30, "other", content_at=utc(30)).state == "fresh"


def test_a_worker_whose_share_was_all_bad_pages_does_not_fail_the_domain(engine):
    condition_after(engine, 24, content_at=utc(24))
    state, reason, _ = condition_after(engine, 25, fruitless_since=utc(20), given_up=2)
    assert state == "fresh" and "2 pages failed" in reason
