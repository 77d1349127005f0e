import signal
import threading

import pytest

from tests.end_to_end.cluster.watching import SAMPLES, once, stored_paths
from tests.support.loopback import wait_until
from tests.support.replies import page, slow

FAREWELL = """
import asyncio
from scrapy import signals

class Farewell:
    @classmethod
    def from_crawler(cls, crawler):
        crawler.signals.connect(cls.say, signals.engine_stopped)
        crawler.signals.connect(cls.greet, signals.engine_started)
        return cls()

    def greet(sender):
        # A signal that comes before the engine runs stops the process at once.
        if sender.engine.running:
            print("running", flush=True)
        else:
            asyncio.get_running_loop().call_later(0.01, Farewell.greet, sender)

    def say():
        print("stopped", flush=True)
"""


def start_team(cluster):
    cluster.project.write("farewell.py", FAREWELL)
    watch = ("crawl", "site", "-a", "watch=1", "-s", 'EXTENSIONS={"farewell.Farewell": 0}')
    team = cluster.start(*watch, "--workers", "2", "-L", "INFO")
    team.wait_until(lambda: team.stdout.count("running") == 2, "both to start")
    return team


def test_workers_share_a_crawl_and_stop_together(web, cluster):
    site = web.catalogue(5)
    cluster.configure([site])
    team = start_team(cluster)
    try:
        team.wait_until(lambda: len(site.visits) >= 7, "the pages")
    finally:
        team.process.send_signal(signal.SIGINT)
    lines = team.finish().stderr.splitlines()
    signalled = [line for line in lines if "Received SIG" in line]
    assert sorted(line[:4] for line in signalled) == ["[1] ", "[2] "]
    assert len(site.paths) == len(set(site.paths)) == 7


@pytest.mark.parametrize("warned", [False, True], ids=["killed", "told_to_stop_then_killed"])
def test_workers_stop_cleanly_when_the_first_process_is_killed(web, cluster, warned):
    killed = threading.Event()
    site = web.catalogue(1, {"/1": once(killed, slow(page(), 0.5))})
    cluster.configure([site])
    team = start_team(cluster)
    team.wait_until(lambda: "/1" in site.paths, "a request to be in flight")
    if warned:
        team.process.send_signal(signal.SIGTERM)
        team.wait_until(lambda: team.stderr.count("Closing spider") == 2, "both to hear it")
    team.kill()
    killed.set()
    wait_until(lambda: team.stdout.count("stopped") == 2, "both to stop")
    assert stored_paths(cluster, site) == ["/", "/1"]


def test_a_spider_in_a_file_can_have_workers_too(web, cluster):
    site = web.catalogue(3)
    cluster.configure([site])
    walker = ("runspider", SAMPLES / "walker.py", "-a", f"shop={site.url()}")
    cluster.start(*walker, "--workers", "2").finish()
    assert set(site.page_paths) == {"/", "/1", "/2", "/3"}


def test_workers_need_a_number_and_no_feed(web, project):
    project.configure([web.catalogue(1)])
    assert "export" in project.crawl("--workers", "2", "-o", "a.csv", status=2).stderr
    assert "from 1 to" in project.crawl("--workers", "0", status=2).stderr
