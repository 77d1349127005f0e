from datetime import timedelta

import pytest

from crawler.config.schema import Config
from crawler.db.pools.store import import_proxies
from crawler.db.sql.columns import utc
from crawler.monitoring.traffic import TrafficReport
from proxies.proxy import Proxy
from tests.db.samples import DOMAIN, NOON, attempt

GB, DAY = 10**9, 86400


def sent(days_ago, proxy_id=1, **changes):
    route = {"proxy_id": proxy_id, "proxy": proxy_id and f"http://gw.test:{proxy_id}"}
    return attempt(at=NOON - days_ago * DAY, **{"bytes": GB} | route | changes)


@pytest.fixture
def report(engine):
    import_proxies(engine, [Proxy("gw.test", 1)], [DOMAIN], price_per_gb=2)
    import_proxies(engine, [Proxy("gw.test", 2)], [DOMAIN])

    def read(days, *domains):
        since = utc(NOON) - timedelta(days)
        return TrafficReport.read(engine, Config(), since=since, now=utc(NOON), domains=domains)

    return read


def test_a_period_is_summed_and_scaled_to_thirty_days(report, write):
    write(sent(11), sent(9), sent(2, verdict="rate_limited"), sent(1, domain="my" + DOMAIN))
    total = report(10).total
    assert (total.request_count, total.answer_count, total.bytes) == (3, 2, 3 * GB)
    assert (total.cost, total.monthly_cost, total.monthly_bytes) == (6, 18, 9 * GB)
    assert list(report(10).notes()) == []
    assert report(10, DOMAIN).total.cost == report(10, f"eu.{DOMAIN}").total.cost == 4
    assert (report(0.5).total.cost, report(0.5).lines) == (0, [])


def test_a_period_longer_than_the_record_is_projected_from_the_record(report, write):
    write(sent(5), sent(1))
    assert report(7).total.monthly_cost == report(90).total.monthly_cost == 24
    [short], [pruned] = report(7).notes(), report(90).notes()
    assert "only the last 5 d" in short and "attempts_retention" not in short
    assert "kept for 30 d (attempts_retention)" in pruned


def test_a_first_crawls_seconds_stand_for_an_hour(report, write):
    write(sent(10 / DAY))
    assert report(7).total.monthly_cost == 2 * 720
    assert "rough: it assumes this traffic every 60 min" in list(report(7).notes())[1]


def test_they_stand_for_a_round_of_the_domains_own_interval(engine, report, write):
    write(sent(10 / DAY))
    config = Config.model_validate({"fetcher": {"recrawl": "1d"}})
    daily = TrafficReport.read(engine, config, since=utc(NOON - 7 * DAY), now=utc(NOON))
    assert daily.total.monthly_cost == 2 * 30


def test_traffic_of_unknown_price_is_never_taken_for_free(report, write):
    own = sent(1, None, proxy="http://own.test:1", bytes=4 * GB)
    write(sent(9, None), sent(1, None), sent(1, 2, bytes=2 * GB), sent(1, 77, bytes=3 * GB), own)
    assert {line.way: line.cost for line in report(7).lines} == {
        "direct": 0,
        "pool": None,
        "removed": None,
        "unpooled": None,
    }
    assert (report(7).total.cost, report(7).total.monthly_cost) == (None, None)
    write(sent(1))
    total = report(7).total
    assert (total.cost, total.bytes, total.unpriced_bytes) == (2, 11 * GB, 9 * GB)
    no_price, removed, unpooled = report(7).notes()
    assert "2.0 GB" in no_price and "--price-per-gb" in no_price
    assert "3.0 GB" in removed and "removed" in removed and "4.0 GB" in unpooled
