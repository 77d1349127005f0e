"""A crawl under faults. `make chaos` runs the full form; CHAOS_SEED picks other faults."""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from random import Random

from tests.end_to_end.chaos.faults import LEASE_TIMEOUT, Faults
from tests.end_to_end.chaos.judging import early, violations
from tests.end_to_end.chaos.shops import EndlessShop, Mall, Shop
from tests.support.cluster import Cluster
from tests.support.loopback import wait_until
from tests.support.replication import Replicated

IS_FULL = os.environ.get("CHAOS") == "full"
SHOPS, PAGES_PER_SHOP, ROUNDS = (50, 400, 4) if IS_FULL else (10, 80, 1)
PAGES = SHOPS * PAGES_PER_SHOP
SEED = int(os.environ.get("CHAOS_SEED", 1))
DELAY = 0.1
COMMAND = ("runspider", Path(__file__).with_name("shopper.py"))


def test_a_crawl_under_faults_keeps_its_promises(project, postgres, tinyproxy, close_later, capsys):
    redis = close_later(Replicated()).start()
    endless = EndlessShop()
    shops = [*(Shop(PAGES_PER_SHOP) for _ in range(SHOPS)), endless]
    close_later(Mall(shops))
    cluster = Cluster(project, redis, postgres.new_database())
    cluster.configure(shops, {"request_delay": DELAY}, lease_timeout=LEASE_TIMEOUT)
    for half in (shops[::2], shops[1::2]):
        give_pool(project, half, [tinyproxy(), tinyproxy()])

    started = time.monotonic()
    faults = Faults(cluster, postgres, COMMAND, Random(SEED))
    strike_along_the_way(faults, shops)
    endless.end()
    for worker in faults.workers:
        worker.finish(status=None, timeout=600)

    found = violations(shops, cluster.database_url, faults.thaws, DELAY)
    with capsys.disabled() if IS_FULL else nullcontext():
        report(shops, faults, found, time.monotonic() - started)
    assert {promise: cases[:5] for promise, cases in found.items() if cases} == {}
    assert [worker.process.returncode for worker in faults.workers] == [0, 0, 0]


def give_pool(project, shops, proxies):
    project.import_proxies([proxy.url for proxy in proxies], *shops)
    for shop in shops:
        shop.pool = {proxy.outgoing for proxy in proxies}


def strike_along_the_way(faults, shops):
    plan = faults.plan(ROUNDS)
    for number, fault in enumerate(plan, 1):
        await_progress(faults, shops, 0.8 * PAGES * number / len(plan))
        faults.strike(fault)
    await_progress(faults, shops, 0)


def await_progress(faults, shops, requests):
    """Also until each worker has sent something: one that finds no service at its start exits."""

    def is_there():
        faults.check_workers()
        if sum(len(shop.visits) for shop in shops) < requests:
            return False
        seen = {visit.worker for shop in shops for visit in shop.visits[-50:]}
        return all(worker.name in seen for worker in faults.workers)

    wait_until(is_there, f"{requests:.0f} requests, and one from each worker", timeout=180)


def report(shops, faults, found, seconds):
    figures = {
        "seed": SEED,
        "seconds": round(seconds),
        "pages": sum(shop.size for shop in shops),
        "requests": sum(len(shop.visits) for shop in shops),
        **faults.struck,
        "short gaps, those at a thaw included": sum(len(early(shop, DELAY)) for shop in shops),
        **{promise: len(cases) for promise, cases in found.items()},
    }
    print("", *(f"{name.replace('_', ' '):40}{n:>8}" for name, n in figures.items()), sep="\n")
