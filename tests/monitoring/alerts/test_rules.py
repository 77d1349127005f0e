from dataclasses import replace

import pytest

from crawler.config.schema import Alerts
from crawler.db.control.workers import WorkerRun
from crawler.monitoring.alerts.rules import (
    Closure,
    DomainFacts,
    Member,
    PoolCount,
    PriceChange,
    RequestCounts,
    Snapshot,
    findings,
)

HOUR, DAY, NOW = 3600, 86400, 2e9
WATCH = WorkerRun("site", True, NOW - DAY, NOW, False)
FIRES, HOLDS, CLEAR = "fires", "holds", "clear"


def judge(kind, snapshot, **limits):
    found = [each for each in findings(snapshot, Alerts(**limits)) if each.key.kind == kind]
    return CLEAR if not found else FIRES if found[0].message else HOLDS


def pool(size, *, active=True, ms=None):
    return [Member(key, "http://p.example:80", active, ms) for key in range(size)]


def cron(every, count, last_ago):
    starts = (NOW - last_ago - number * every for number in range(count))
    return [WorkerRun("site", False, start, start + 60, True) for start in starts]


@pytest.mark.parametrize(
    ("kind", "facts", "expected"),
    [
        ("few_proxies", {}, CLEAR),
        ("few_proxies", {"pool": PoolCount()}, FIRES),
        ("few_proxies", {"pool": PoolCount(2)}, FIRES),
        ("few_proxies", {"pool": PoolCount(3)}, CLEAR),
        ("few_proxies", {"pool": PoolCount(1, rotating=1)}, CLEAR),
        ("slow_proxy", {"slow_proxies": pool(1, ms=5001)}, FIRES),
        ("slow_proxy", {"slow_proxies": pool(1, ms=5000)}, HOLDS),
        ("slow_proxy", {"slow_proxies": pool(1, ms=9000, active=False)}, HOLDS),
        ("slow_proxy", {"slow_proxies": pool(1, ms=4000)}, CLEAR),
        ("failures", {"recent": RequestCounts(100, 11)}, FIRES),
        ("failures", {"recent": RequestCounts(100, 10)}, HOLDS),
        ("failures", {"recent": RequestCounts(19, 19)}, HOLDS),
        ("failures", {"recent": RequestCounts(0, 0)}, HOLDS),
        ("failures", {"recent": RequestCounts(100, 5)}, CLEAR),
        ("halted", {"closure": Closure(True, "why", NOW, None)}, FIRES),
        ("halted", {"closure": Closure(True, "why", 0, NOW - 1), "has_recovered": False}, HOLDS),
        ("halted", {"closure": Closure(True, "why", 0, NOW - 1)}, CLEAR),
        ("long_pause", {"closure": Closure(False, "429", NOW, NOW + HOUR)}, FIRES),
        ("long_pause", {"closure": Closure(False, "429", NOW, NOW + 30)}, HOLDS),
        ("long_pause", {"paused_at": NOW - HOUR}, FIRES),
        ("long_pause", {"paused_at": NOW - 60}, HOLDS),
        ("long_pause", {}, CLEAR),
        ("overdue", {"first_due_at": NOW - HOUR}, FIRES),
        ("overdue", {"first_due_at": NOW - HOUR, "paused_at": NOW}, HOLDS),
        ("overdue", {"first_due_at": NOW - 1000}, HOLDS),
        ("overdue", {"first_due_at": NOW - 60}, CLEAR),
        ("broken_extraction", {"broken": 1}, FIRES),
        ("broken_extraction", {}, CLEAR),
    ],
)
def test_a_domain_under_the_defaults(kind, facts, expected):
    snapshot = Snapshot(NOW, [DomainFacts("shop.example", **facts)], [WATCH])
    assert judge(kind, snapshot) == expected
    assert judge(kind, snapshot, ignore=[kind]) == CLEAR


@pytest.mark.parametrize(
    ("runs", "limits", "expected"),
    [
        ([WATCH], {}, CLEAR),
        ([WATCH._replace(seen_at=NOW - 60)], {}, CLEAR),
        ([WATCH._replace(seen_at=NOW - 301)], {}, FIRES),
        (cron(HOUR, 48, last_ago=HOUR + 60), {}, CLEAR),
        (cron(HOUR, 48, last_ago=2 * HOUR), {}, FIRES),
        (cron(3 * DAY, 2, last_ago=3 * DAY), {}, CLEAR),
        (cron(100, 5, last_ago=DAY), {}, CLEAR),
        (cron(100, 1, last_ago=2 * DAY), {}, FIRES),
        (cron(100, 1, last_ago=2 * HOUR), {"run_every": "1h"}, FIRES),
    ],
)
def test_a_worker_is_missed_only_once_it_is_late(runs, limits, expected):
    snapshot = Snapshot(NOW, [DomainFacts("shop.example", first_due_at=NOW - HOUR)], runs)
    assert judge("no_worker", snapshot, **limits) == expected
    assert judge("no_worker", replace(snapshot, domains=[DomainFacts("idle")]), **limits) == CLEAR


def test_under_cron_a_page_is_overdue_only_if_a_run_missed_it():
    for due_ago, expected in ((5 * HOUR, CLEAR), (11 * HOUR, FIRES)):
        domain = DomainFacts("shop.example", first_due_at=NOW - due_ago)
        assert judge("overdue", Snapshot(NOW, [domain], cron(DAY, 3, 10 * HOUR))) == expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("10", "9", FIRES),
        ("10", "12", FIRES),
        ("10", "9.5", CLEAR),
        (None, "9", CLEAR),
        ("0", "9", CLEAR),
    ],
)
def test_price_changes_past_the_threshold(old, new, expected):
    snapshot = Snapshot(
        NOW, price_changes=[PriceChange(1, "d", "url", "Tea", "T1", "EUR", old, new)]
    )
    assert judge("price_change", snapshot, price_change_percent=10) == expected
    assert judge("price_change", snapshot) == CLEAR
