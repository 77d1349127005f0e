from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import insert

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.listings.added import add_listings
from crawler.db.models import (
    AssignmentRow,
    AttemptRow,
    DomainRow,
    DomainStateRow,
    PageRow,
    ProxyRow,
    WorkerRow,
)
from crawler.monitoring.alerts.watchdog import Watchdog
from crawler.monitoring.overview import Survey
from crawler.monitoring.status import Status
from tests.db.samples import run_sql

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


class Tables:
    def __init__(self, engine):
        self.engine = engine

    def add(self, model, **row):
        with self.engine.begin() as connection:
            connection.execute(insert(model), row)

    def worker(self, crawl, seen_at):
        row = {"name": crawl, "crawl": crawl, "is_watching": True, "started_at": ago(60)}
        self.add(WorkerRow, **row, seen_at=seen_at)

    def state(self, domain, **row):
        quiet = {"crawl": "live", "queued": 0, "given_up": 0, "concurrency": 1, "delay": 2}
        quiet |= {"is_halted": False, "updated_at": NOW}
        self.add(DomainStateRow, domain=domain, **quiet | row)

    def page(self, domain, path, **row):
        plain = {"url_key": domain + path, "url": path, "status": 200, "content_hash": ""}
        plain |= {"fetched_at": NOW, "checked_at": NOW, "depth": 0, "text": ""}
        self.add(PageRow, domain=domain, **plain | row)

    def attempt(self, domain, verdict, at, ms):
        row = {"url": "", "worker": "", "try_number": 1, "bytes": 0}
        self.add(AttemptRow, **row, domain=domain, verdict=verdict, at=at, ms=ms)


@pytest.fixture
def tables(database_url):
    engine = open_database(database_url)
    yield Tables(engine)
    engine.dispose()


def test_domains_are_told_apart_and_trouble_comes_first(tables):
    tables.worker("live", NOW)
    tables.worker("dead", ago(1))
    tables.state("a.test", is_halted=True, closed_until=ago(1), reason="over by now")
    tables.state("b.test", queued=2)
    tables.add(DomainRow, domain_name="c.test", is_active=False)
    tables.state("d.test", closed_until=ago(-5), reason="429")
    tables.state("e.test")
    tables.page("e.test", "/", next_visit_at=ago(31))
    tables.state("f.test", queued=1, crawl="dead")
    tables.state("g.test", is_halted=True, reason="no proxy")
    config = Config(domains={"new.test": {}})

    rows = Survey(tables.engine, config, NOW).overviews()

    assert [(row.name, row.state, row.reason) for row in rows] == [
        ("g.test", "halted", "no proxy"),
        ("f.test", "stopped", "1 request left, and no live worker"),
        ("e.test", "overdue", "pages are overdue, and nothing is queued"),
        ("d.test", "waiting", "429; next try in 5 min"),
        ("c.test", "paused", "paused by an operator"),
        ("b.test", "crawling", "2 requests to go"),
        ("a.test", "fresh", "nothing is queued or overdue"),
        ("new.test", "never crawled", "no crawl has reached it yet"),
    ]
    survey = Survey(tables.engine, config, NOW)
    assert survey.names("NEW") == ["new.test"]
    assert [worker.name for worker in survey.workers] == ["live"]


def test_a_domain_follows_the_pause_and_the_resume_of_the_one_above_it(tables):
    tables.add(DomainRow, domain_name="a.test", resumed_at=ago(1))
    tables.state("eu.a.test", is_halted=True, updated_at=ago(2))
    tables.state("us.a.test", is_halted=True)
    tables.add(DomainRow, domain_name="b.test", is_active=False)
    config = Config(domains={name: {} for name in ("eu.a.test", "us.a.test", "eu.b.test")})

    survey = Survey(tables.engine, config, NOW)

    assert [survey.conditions[name].state for name in config.domains] == [
        "fresh",
        "halted",
        "paused",
    ]
    assert survey.conditions["eu.b.test"].reason.endswith(", as part of b.test")
    assert survey.awaited_resumes("us.a.test") == ["us.a.test"]


def test_a_domains_counts(tables):
    tables.worker("live", NOW)
    tables.add(DomainRow, id=1, domain_name="a.test")
    tables.state("a.test")
    tables.page("a.test", "/broken", broken="no price", next_visit_at=ago(1))
    tables.page("a.test", "/late", next_visit_at=ago(31))
    claimed = {"is_claimed": True, "next_visit_at": ago(-60), "visit_interval": 3600}
    tables.page("a.test", "/long-queued", checked_at=ago(91), **claimed)
    tables.page("a.test", "/just-queued", checked_at=ago(89), **claimed)
    for verdict, minutes, ms in [("ok", 0, 100), ("ok", 5, 300), ("ok", 61, 1), ("gone", 5, 1)]:
        tables.attempt("a.test", verdict, ago(minutes), ms)
    for verdict in ("challenge", "proxy_error"):
        tables.attempt("a.test", verdict, ago(5), 1)
    for key, failures in enumerate([0, 4, 5], 1):
        tables.add(ProxyRow, id=key, proxy_url="p.test", proxy_port=key, is_active=key != 1)
        standing = {"consecutive_failures": failures, "is_active": failures < 5}
        tables.add(AssignmentRow, domain_id=1, proxy_id=key, **standing)

    (row,) = Survey(tables.engine, Config(), NOW).overviews()

    assert row.freshness == (4, NOW, 2, 1)
    assert row.traffic == (2, 2, 1, 200, 1)
    assert row.proxies == (3, 1, 1)
    assert (row.actual_per_minute, row.permitted_per_minute) == (1, 30)


HOURLY = {"recrawl": "1h"}
CRON = {"is_watching": False, "started_at": ago(50), "seen_at": ago(49), "stopped_at": ago(49)}
WATCH = {"is_watching": True, "started_at": ago(600), "seen_at": NOW}


@pytest.mark.parametrize(
    ("run", "options", "limits", "minutes_late", "is_overdue", "alert"),
    [
        (WATCH, {}, {}, 29, False, None),
        (WATCH, {}, {}, 31, True, "overdue"),
        (WATCH, {}, {"overdue_after": "5m"}, 6, True, "overdue"),
        (WATCH | {"started_at": ago(1)}, {}, {}, 31, True, None),
        (WATCH | {"seen_at": ago(40)}, {}, {}, 31, True, "no_worker"),
        (CRON, HOURLY, {}, 79, False, None),
        (CRON, HOURLY, {}, 81, True, "overdue"),
        (CRON, {}, {}, 600, False, None),
        (CRON, HOURLY, {"run_every": "10m"}, 31, True, "no_worker"),
    ],
)
@pytest.mark.parametrize("is_claimed", [False, True])
def test_state_count_and_alert_agree_on_what_is_overdue(
    tmp_path, is_claimed, run, options, limits, minutes_late, is_overdue, alert
):
    tables = Tables(engine := open_database(f"sqlite:///{tmp_path}/own.db"))
    tables.add(WorkerRow, name="w", crawl="site", **run)
    tables.state("a.test", crawl="site")
    due = {"next_visit_at": ago(-60 if is_claimed else minutes_late), "is_claimed": is_claimed}
    tables.page("a.test", "/", checked_at=ago(60 + minutes_late), visit_interval=3600, **due)
    config = Config(domains={"a.test": options}, alerts=limits)

    Watchdog(config, engine, NOW.timestamp).evaluate()
    status = Status.read(engine, config, NOW)
    engine.dispose()

    (row,) = status.domains
    assert (row.state, row.freshness.overdue) == (("overdue", 1) if is_overdue else ("fresh", 0))
    assert status.is_ok is not is_overdue
    assert [each.kind for each in status.alerts] == ([alert] if alert else [])


def test_a_domain_is_removed_once_nothing_else_uses_it(tables):
    tables.worker("live", NOW)
    names = ("gone", "tried", "in-use", "live", "fed", "listed", "back", "moved-to", "cdn")
    for name in names:
        left = {"is_left_out": True, "last_request_at": ago(60), "is_halted": True, "queued": 5}
        fed_at = ago(5) if name == "fed" else None
        tables.state(f"{name}.test", crawl="site", reason="no proxy", fed_at=fed_at, **left)
    tables.state("tried.test", crawl="side", last_request_at=ago(90), updated_at=ago(90))
    tables.state("in-use.test", crawl="side", last_request_at=ago(30), updated_at=ago(30))
    tables.state("live.test", last_request_at=ago(90))
    tables.page("gone.test", "/", next_visit_at=ago(90), broken="no price", is_watched=False)
    tables.add(DomainRow, domain_name="tried.test")
    tables.add(DomainRow, domain_name="pooled.gone.test", is_pooled=True)
    config = Config(domains={"back.test": {}})
    add_listings(tables.engine, Domains(config), ["https://listed.test/p"])
    tables.page("moved-to.test", "/p")
    run_sql(tables.engine, "UPDATE listings SET page_key = 'moved-to.test/p'")

    Watchdog(config, tables.engine, NOW.timestamp).evaluate()
    status = Status.read(tables.engine, config, NOW)

    removed = {each.name: each for each in status.domains if each.state == "removed"}
    assert removed.keys() == {"gone.test", "pooled.gone.test", "tried.test"}
    assert removed["gone.test"].freshness == (1, NOW, 0, 0) and not removed["gone.test"].queued
    assert "cdn.test" not in {each.name for each in status.domains}
    alerted = {alert.domain for alert in status.alerts}
    assert "fed.test" in alerted and alerted.isdisjoint(removed)
