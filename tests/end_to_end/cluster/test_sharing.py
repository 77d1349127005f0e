"""What one worker learns of a domain binds them all. One crawl covers every case."""

import threading
from contextlib import ExitStack, closing
from itertools import cycle, islice
from types import SimpleNamespace

import pytest

from tests.end_to_end.cluster.watching import await_workers, once, senders
from tests.support.cluster import Cluster
from tests.support.project import Project
from tests.support.real_proxies import Tinyproxy
from tests.support.replies import challenge, in_turn, page, rate_limited, robots
from tests.support.stores import Redis
from tests.support.web import Web


@pytest.fixture(scope="module")
def crawl(tmp_path_factory, postgres):
    with ExitStack() as stack:

        def kept(thing):
            return stack.enter_context(closing(thing))

        web = kept(Web(tmp_path_factory.mktemp("web")))
        project = kept(Project(tmp_path_factory.mktemp("shared")))
        cluster = Cluster(project, kept(Redis()).start(), postgres.new_database())
        proxies = [kept(Tinyproxy()).start() for _ in range(3)]
        yield crawl_with_three_workers(cluster, web, proxies)


def crawl_with_three_workers(cluster, web, proxies):
    all_joined = threading.Event()

    def shop(size, pages=(), rule=""):
        return web.catalogue(size, {"/robots.txt": once(all_joined, robots(rule)), **dict(pages)})

    it = SimpleNamespace(
        paced=shop(30, rule="Crawl-delay: 0.1"),
        pausing=shop(12, {"/3": in_turn(rate_limited(1), page())}),
        hostile=shop(12, {f"/{number}": challenge() for number in range(1, 13)}),
        rotating=shop(40),
        flaky=shop(40),
        budgeted=shop(40),
        broken=web.broken_proxy("407"),
        proxies=proxies,
    )
    plain = {site: {} for site in (it.pausing, it.hostile, it.rotating, it.flaky)}
    own = {it.paced: {"request_delay": 0}, it.budgeted: {"max_requests_per_proxy_per_hour": 7}}
    cluster.configure(plain | own, {"request_delay": 0.06})
    cluster.project.import_proxies([proxy.url for proxy in proxies], it.rotating, it.budgeted)
    cluster.project.import_proxies([it.broken.origin, proxies[0].url], it.flaky)
    it.workers = [cluster.start() for _ in range(3)]
    await_workers(cluster, 3)
    all_joined.set()
    for worker in it.workers:
        worker.finish(status=3)
    return it


def test_three_workers_keep_one_pace_and_ask_for_everything_once(crawl):
    site = crawl.paced
    assert len(set(senders(site.visits))) > 1
    assert min(site.gaps) >= 0.1
    assert sorted(site.paths) == sorted(site.pages)


def test_a_pause_holds_every_worker(crawl):
    site = crawl.pausing
    assert site.gaps[site.paths.index("/3")] >= 1
    assert set(site.paths) == set(site.pages)


def test_a_halt_stops_every_worker_and_each_reports_it(crawl):
    assert [visit.status for visit in crawl.hostile.visits] == [200] * 2 + [403] * 5
    for worker in crawl.workers:
        assert crawl.hostile.host in worker.output and "halted" in worker.output


def test_proxies_take_turns_whichever_worker_asks(crawl):
    visits = crawl.rotating.visits
    in_order = cycle(proxy.outgoing for proxy in crawl.proxies)
    assert len(set(senders(visits))) > 1
    assert [visit.peer for visit in visits] == list(islice(in_order, 42))


def test_five_failures_in_all_bench_a_proxy(crawl):
    assert len(crawl.broken.visits) == 5
    assert sorted(crawl.flaky.paths) == sorted(crawl.flaky.pages)


def test_a_budget_counts_every_workers_requests(crawl):
    peers = sorted(visit.peer for visit in crawl.budgeted.visits)
    assert peers == sorted([proxy.outgoing for proxy in crawl.proxies] * 7)
