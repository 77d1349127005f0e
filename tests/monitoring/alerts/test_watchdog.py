import json
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import insert, select, update

from crawler.config.digest import digest_of, settings_hash
from crawler.config.schema import Config
from crawler.db.connection import database_id, open_database
from crawler.db.control.configs import WorkerConfig, announce
from crawler.db.models import (
    AlertRow,
    AttemptRow,
    ChangeRow,
    DomainRow,
    DomainStateRow,
    PageRow,
    WorkerRow,
)
from crawler.db.pools.store import register_domains
from crawler.db.sql.columns import utc
from crawler.monitoring.alerts.store import open_alerts
from crawler.monitoring.alerts.watchdog import Watchdog
from tests.support.replies import Reply, in_turn

SHOP = "shop.example"
URL = f"https://{SHOP}/"


class Installation:
    def __init__(self, engine):
        self.engine, self.now = engine, 2e9 + 0.123456
        register_domains(engine, [SHOP])

    def write(self, statement, **values):
        with self.engine.begin() as connection:
            connection.execute(statement.values(values))

    def attempts(self, count, verdict):
        self.now += 1
        row = {"url": URL, "domain": SHOP, "at": utc(self.now), "worker": "w", "try_number": 1}
        with self.engine.begin() as connection:
            rows = [row | {"verdict": verdict, "ms": 1, "bytes": 1}] * count
            connection.execute(insert(AttemptRow), rows)

    def state(self, **values):
        usual = {"domain": SHOP, "crawl": "site", "given_up": 0, "concurrency": 1, "delay": 1}
        self.write(insert(DomainStateRow), **usual, updated_at=utc(self.now), **values)

    def check(self, after=1, workers=1, **alerts):
        """Returns the kinds that are open."""
        self.now += after
        config = Config(alerts=alerts, domains={SHOP: {}})
        dogs = [Watchdog(config, self.engine, lambda: self.now) for _ in range(workers)]
        with ThreadPoolExecutor(workers) as threads:
            list(threads.map(Watchdog.check, dogs))
        return [alert.kind for alert in open_alerts(self.engine)]


@pytest.fixture
def shop(database_url):
    engine = open_database(database_url)
    yield Installation(engine)
    engine.dispose()


def webhook(site):
    return f"json://{site.host}:{site.port}/s3cret"


def received(site):
    return [json.loads(visit.body) for visit in site.visits if visit.status == 200]


def test_racing_workers_fire_resolve_and_deliver_once(shop, web, caplog):
    hook = web.site(fallback=Reply())
    for is_pooled, expected in ((True, ["few_proxies"]), (False, [])):
        shop.write(update(DomainRow), is_pooled=is_pooled)
        assert shop.check(workers=4, notify=webhook(hook)) == expected
    assert [message["type"] for message in received(hook)] == ["warning", "success"]
    assert caplog.text.count("Alert few_proxies") == caplog.text.count("Resolved few_proxies") == 1


def test_failures_outlast_an_empty_window(shop):
    shop.attempts(20, "server_error")
    assert shop.check() == shop.check(after=86400) == ["failures"]
    shop.attempts(10, "ok")
    assert shop.check(after=3600) == ["failures"]
    shop.attempts(10, "ok")
    assert shop.check(after=3600) == []


def test_a_halt_outlasts_its_cooldown_until_the_site_answers(shop):
    shop.state(queued=5, is_halted=True, reason="3 URLs failed", closed_until=utc(shop.now + 900))
    assert shop.check(ignore="no_worker") == ["halted"]
    shop.attempts(1, "server_error")
    assert shop.check(after=1000, ignore="no_worker") == ["halted"]
    shop.attempts(1, "ok")
    assert shop.check(ignore="no_worker") == []


def test_a_claimed_page_is_overdue_and_then_its_worker_is_missed(shop):
    start = utc(shop.now)
    page = {
        "url_key": "k",
        "url": URL,
        "domain": SHOP,
        "status": 200,
        "content_hash": "",
        "depth": 0,
    }
    times = {"fetched_at": start, "checked_at": start, "next_visit_at": utc(shop.now + 9999)}
    shop.write(insert(PageRow), **page, **times, text="", visit_interval=60, is_claimed=True)
    worker = {"name": "w", "crawl": "site", "is_watching": True, "started_at": start}
    shop.write(insert(WorkerRow), **worker, seen_at=utc(shop.now + 3600))
    assert shop.check(after=3600) == ["overdue"]
    assert shop.check(after=600) == ["overdue", "no_worker"]
    shop.write(update(PageRow), checked_at=utc(shop.now), broken="no price")
    assert shop.check() == ["broken_extraction"]


def test_a_price_change_is_retried_alone_as_text_and_the_url_stays_secret(shop, web, caplog):
    caplog.set_level(logging.DEBUG)
    good, flaky = web.site(fallback=Reply()), web.site(fallback=in_turn(Reply(500), Reply()))
    change = {"url_key": "k", "url": URL, "domain": SHOP, "field": "price", "old": "10", "new": "5"}
    shop.write(insert(ChangeRow), **change, at=utc(shop.now), name="<!channel>\nTea")
    alerts = {"notify": [webhook(flaky), "s3cret", webhook(good)], "price_change_percent": 10}
    for after, tries in ((1, 1), (1, 1), (60, 2), (3600, 2)):
        assert shop.check(after, **alerts) == []
        assert len(flaky.visits) == tries
    (message,) = received(good)
    assert received(flaky) == [message] and "from 10 to 5 (-50.0%)" in message["message"]
    assert not set("<\n") & set(message["message"])
    assert "entry 1" in caplog.text and "s3cret" not in caplog.text
    with shop.engine.connect() as connection:
        assert connection.scalars(select(AlertRow.kind)).all() == ["price_change"]


def test_a_price_alert_names_the_variant_and_never_spans_two_currencies(shop):
    row = {"url": URL, "domain": SHOP, "at": utc(shop.now), "name": "Tea", "sku": "T-L"}
    for url_key, currency, field, old, new in [
        ("flipped", "SEK", "price", "10", "115"),
        ("flipped", "SEK", "currency", "EUR", "SEK"),
        ("cheaper", "EUR", "price", "10", "5"),
    ]:
        values = {"currency": currency, "field": field, "old": old, "new": new}
        shop.write(insert(ChangeRow), **row, **values, url_key=url_key)
    shop.check(1, price_change_percent=10)
    with shop.engine.connect() as connection:
        assert connection.scalars(select(AlertRow.message)).all() == [
            f"Tea (SKU T-L) went from 10 to 5 EUR (-50.0%) {URL}"
        ]


@pytest.mark.parametrize("watching", [["strict", "lax"], ["strict"], ["lax"]])
def test_no_alert_flaps_between_two_configs(shop, watching):
    limits = {"strict": {"max_failure_percent": 10}, "lax": {"max_failure_percent": 100}}
    for name in watching:
        config = Config(alerts=limits[name], domains={SHOP: {}})
        digest, at = digest_of(settings_hash(config), database_id(shop.engine)), utc(shop.now)
        run = {"crawl": "site", "is_watching": True, "started_at": at, "seen_at": at}
        shop.write(insert(WorkerRow), name=name, **run)
        announce(shop.engine, WorkerConfig(name, "site", digest, None, at, [SHOP], []), [])
    shop.attempts(20, "ok")
    shop.attempts(10, "server_error")
    expected = ["failures"] if "strict" in watching else []
    assert [shop.check(**limits[name]) for name in ("strict", "lax") * 2] == [expected] * 4
    assert shop.check(after=60, **limits["lax"]) == []
