import threading

from redis import Redis

from tests.end_to_end.cluster.watching import SAMPLES, await_workers, once, senders
from tests.support.replies import page, robots


def test_two_spiders_share_a_domains_gate_and_not_its_queue(web, cluster):
    both_joined = threading.Event()
    site = web.catalogue(8, {"/robots.txt": once(both_joined, robots())})
    cluster.configure([site], {"request_delay": 0.1, "cache_ttl": 0})
    walker = cluster.start("runspider", SAMPLES / "walker.py", "-a", f"shop={site.url()}")
    workers = [walker, cluster.start()]
    await_workers(cluster, 2)
    both_joined.set()
    for worker in workers:
        worker.finish()
    assert min(site.gaps) >= 0.1
    assert sorted(senders(site.visits_to("/8"))) == [worker.name for worker in workers]


def test_fetch_works_beside_another_fetch(web, cluster):
    done = threading.Event()
    slow, quick = web.site({"/": once(done, page("Slow"))}), web.site({"/": page("Quick")})
    cluster.configure([slow, quick])
    first = cluster.start("fetch", slow.url())
    first.wait_until(lambda: slow.page_paths, "the first request")
    assert "Quick" in cluster.start("fetch", quick.url()).finish().stdout
    done.set()
    assert "Slow" in first.finish().stdout


def test_redis_named_by_setting_is_used_and_refuses_another_database(web, cluster):
    site, named = web.catalogue(1), ("crawl", "site", "-s", f"REDIS_URL={cluster.redis.url}")
    cluster.configure([site], redis_url=None)
    assert "Redis" not in cluster.start(*named).finish().output
    assert site.paths == ["/robots.txt", "/", "/1"]

    cluster.configure([site], redis_url=None, database_url=None)
    stranger = cluster.start(*named).finish(status=2)
    assert "another database" in stranger.stderr
    assert len(site.visits) == 3


def test_a_redis_that_may_lose_work_is_warned_of(web, cluster):
    with Redis.from_url(cluster.redis.url) as client:
        client.config_set("appendonly", "no")
        client.config_set("maxmemory-policy", "allkeys-lru")
    cluster.configure([web.catalogue(1)])
    output = cluster.start().finish().output
    assert "appendonly yes" in output and "maxmemory-policy noeviction" in output


def test_status_warns_when_redis_is_away(web, cluster):
    cluster.configure([web.catalogue(1)])
    assert "Redis" not in cluster.project.run("status").output
    cluster.redis.stop()
    assert "cannot reach Redis" in cluster.project.run("status", "--json").stderr
