from benchmarks.recrawl import HOUR, MONTH, change_times, watch
from crawler.config.schema import DomainOptions
from crawler.recrawl.capacity_warning import shortfall


def test_a_pace_that_is_too_slow_is_explained():
    problem = shortfall(DomainOptions(), 5000, 5000)
    assert "5,000 pages every 60 min is 5,000 requests an hour" in problem
    assert "one every 3.5 s allows 1,029: a round takes 5 h" in problem
    assert shortfall(DomainOptions(), 1000, 1000) is None
    assert "one every 10 s" in shortfall(DomainOptions(), 1000, 1000, crawl_delay=10)


def test_a_budget_that_is_too_small_is_explained():
    options = DomainOptions(max_requests_per_proxy_per_hour=20)
    assert "3 proxies at 20 each allow 60. It takes 5" in shortfall(options, 100, 100, proxies=3)
    assert shortfall(options, 100, 100, proxies=5) is None


def test_over_a_month_adaptive_recrawl_notices_sooner_than_a_fixed_one_of_equal_cost():
    pages = change_times()[::5]
    adaptive = watch(pages, HOUR, 24 * HOUR)
    interval = MONTH * len(pages) / adaptive.requests
    fixed = watch(pages, interval, interval)
    assert adaptive.requests < len(pages) * 720 / 4
    assert sum(adaptive.waits) < 0.7 * sum(fixed.waits)
