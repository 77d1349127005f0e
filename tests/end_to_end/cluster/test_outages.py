import threading
import time
from contextlib import contextmanager

from tests.end_to_end.cluster.watching import once, stored_paths

DELAY = 0.05
GREETER = """
from scrapy import signals

class Greeter:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(cls.greet, signals.engine_started)
        return cls()

    def greet():
        print("started", flush=True)
"""


@contextmanager
def under_way(cluster, site, workers=1, **top_level):
    """However slow the machine, the crawl cannot end before the block does."""
    struck, last = threading.Event(), list(site.pages)[-1]
    site.pages[last] = once(struck, site.pages[last])
    cluster.configure([site], {"request_delay": DELAY}, **top_level)
    cluster.project.write("greeter.py", GREETER)
    command = ("crawl", "site", "-s", 'EXTENSIONS={"greeter.Greeter": 0}')
    started = [cluster.start(*command) for _ in range(workers)]
    for worker in started:  # Redis knows it earlier, while an outage would still end it.
        worker.wait_until(lambda w=worker: "started" in w.stdout, "its start to be over")
    started[0].wait_until(lambda: "/3" in site.paths, "the crawl to be under way")
    yield started
    struck.set()


def test_while_redis_is_away_nothing_is_sent_and_that_is_said_once(web, cluster):
    site = web.catalogue(25)
    with under_way(cluster, site) as (worker,):
        cluster.redis.stop()
    worker.wait_until(lambda: "is away" in worker.stderr, "a warning")
    sent = len(site.visits)
    time.sleep(1)
    assert len(site.visits) <= sent + 1  # It may have held a permit.
    cluster.redis.start()

    output = worker.finish().stderr

    assert (output.count("is away"), output.count("is back")) == (1, 1)
    assert stored_paths(cluster, site) == sorted(site.pages)
    assert min(site.gaps) >= DELAY


def test_past_max_wait_a_worker_exits_and_says_why(web, cluster):
    with under_way(cluster, web.catalogue(100), max_wait=1) as (worker,):
        cluster.redis.stop()
    output = worker.finish(status=1).stderr
    assert f"gave up waiting for Redis at 127.0.0.1:{cluster.redis.port}" in output
    assert "Traceback" not in output


def test_when_redis_comes_back_empty_the_pass_is_rebuilt(web, cluster):
    site = web.catalogue(30)
    with under_way(cluster, site, workers=2) as workers:
        cluster.redis.restart_empty()

    output = "".join(worker.finish().stderr for worker in workers)

    assert "came back empty" in output
    assert stored_paths(cluster, site) == sorted(site.pages)
    assert min(site.gaps) >= DELAY
