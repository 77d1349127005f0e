"""scrapy-redis's `<spider>:start_urls`, in its formats."""

import json
import signal

import pytest
from redis import Redis

from tests.support.replies import page

FEED = "site:start_urls"


@pytest.fixture
def client(cluster):
    with Redis.from_url(cluster.redis.url) as client:
        yield client


def test_a_running_worker_is_fed_by_list_set_and_sorted_set(web, cluster, client):
    site = web.site(fallback=page())
    slow = web.catalogue(1)
    cluster.configure({slow: {"request_delay": 100}})
    worker = cluster.start()
    worker.wait_until(lambda: slow.visits, "the crawl to be under way")

    client.rpush(FEED, site.url("/list"))
    worker.wait_until(lambda: "/list" in site.paths, "the list's URL")
    client.sadd(FEED, site.url("/set"))
    worker.wait_until(lambda: "/set" in site.paths, "the set's URL")
    client.zadd(FEED, {site.url("/low"): 1, site.url("/high"): 2})
    worker.wait_until(lambda: "/low" in site.paths, "the sorted set's URLs")
    worker.process.send_signal(signal.SIGTERM)
    worker.finish(status=3)

    assert site.paths == ["/robots.txt", "/list", "/set", "/high", "/low"]


def test_json_messages_are_read_and_bad_ones_set_aside(web, cluster, client):
    site = web.site(fallback=page())
    search = {"url": site.url("/search"), "method": "POST", "q": "odes & more"}
    signed = {"url": site.url("/meta"), "meta": {"depth": 7}}
    bad = [b'{"url": ', b'{"method": "GET"}', b"not a URL", b"\xff\xfe"]
    client.rpush(FEED, *bad, json.dumps(search), json.dumps(signed))
    cluster.configure([])

    output = cluster.start().finish(status=3).stderr

    (posted,) = site.visits_to("/search")
    assert (posted.method, posted.body) == ("POST", b"q=odes+%26+more")
    depths = {row["url"]: row["depth"] for row in cluster.project.export("pages")}
    assert depths[site.url("/meta")] == 7
    assert output.count("Set aside a request of the feed") == len(bad)
    assert len(cluster.project.export("rejects")) == len(bad)
