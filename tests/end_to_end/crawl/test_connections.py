"""Which connections are used again, as the far end sees it."""

import subprocess
import sys

import pytest

from tests.support.replies import Reply, page

SMALL_BUDGET = """
from crawler.transport import keep_alive

class SmallBudget:
    keep_alive.MOST_KEPT = 2
"""
LOW_LIMIT = """
import resource, sys
from crawler.cli import main

resource.setrlimit(resource.RLIMIT_NOFILE, (40, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
sys.argv[1:] = ["crawl", "site"]
main()
"""
HARD_LIMIT = """
import resource, sys
from crawler.cli import main

resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
sys.path.append(".")
sys.argv[1:] = ["crawl", "site", "-s", 'DOWNLOADER_MIDDLEWARES={"hog.Hog": 900}']
main()
"""
HOG = """
import asyncio, contextlib, os

class Hog:
    # From the 100th request until a while after one has found no descriptor.
    @classmethod
    def from_crawler(cls, crawler):
        hog = cls()
        hog.stats, hog.seen, hog.held = crawler.stats, 0, []
        return hog

    def process_request(self, request):
        self.seen += 1
        if self.seen == 100:
            self.hold()

    def hold(self):
        loop = asyncio.get_running_loop()
        with contextlib.suppress(OSError):
            while True:
                self.held.append(os.open(os.devnull, os.O_RDONLY))
        if self.stats.get_value("treadlight/shortages"):
            for each in self.held:
                loop.call_later(0.2, os.close, each)
        else:
            loop.call_later(0.005, self.hold)
"""


def connections(site):
    return len({visit.peer_port for visit in site.visits})


def test_only_so_many_sites_keep_their_connections(web, project):
    sites = [web.catalogue(2) for _ in range(4)]
    project.configure(sites)
    project.write("budget.py", SMALL_BUDGET)
    project.crawl("-s", 'EXTENSIONS={"budget.SmallBudget": 0}')
    assert sorted(map(connections, sites)) == [1, 1, 4, 4]


@pytest.mark.parametrize(("said", "expected"), [({}, 3), ({"Proxy-Connection": "Keep-Alive"}, 1)])
def test_a_relaying_proxy_is_used_again_only_if_it_offers(web, project, said, expected):
    site = web.site()
    large = page(links=["/1"], text="Comes in several reads. " * 50_000, headers=said)
    replies = {"/robots.txt": Reply(404, headers=said), "/": large, "/1": page(headers=said)}
    proxy = web.site({site.url(path): reply for path, reply in replies.items()}, host="127.0.0.1")
    project.configure([site])
    project.import_proxies([proxy.origin], site)
    project.crawl()
    assert (len(proxy.visits), connections(proxy)) == (3, expected)


def test_a_low_limit_on_open_files_is_not_taken_for_the_sites_fault(web, project):
    project.configure([web.catalogue(1) for _ in range(40)])
    command = [sys.executable, "-c", LOW_LIMIT]
    subprocess.run(command, cwd=project.folder, env=project.environment, check=True, timeout=180)
    assert {attempt["verdict"] for attempt in project.export("attempts")} == {"ok", "gone"}


def test_a_crawl_fits_a_hard_limit_and_outlasts_a_shortage(web, project):
    project.configure([web.catalogue(1) for _ in range(40)], max_concurrency=10_000)
    project.write("hog.py", HOG)
    command = [sys.executable, "-c", HARD_LIMIT]
    ended = subprocess.run(
        command, cwd=project.folder, env=project.environment, capture_output=True, timeout=180
    )
    assert ended.returncode == 0, ended.stderr
    assert b"requests at once" in ended.stderr and b"are tried again" in ended.stderr
    attempts = project.export("attempts")
    assert {each["verdict"] for each in attempts} == {"ok", "gone"}
    assert b"Could not read the products" not in ended.stderr
    assert len(project.export("pages")) == 80
