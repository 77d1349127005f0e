"""Workers come and go."""

import signal
import threading
from itertools import count

from redis import Redis

from tests.end_to_end.cluster.watching import SAMPLES, await_workers, once, senders, stored_paths
from tests.support.loopback import wait_until
from tests.support.replies import page, robots


def test_sigterm_finishes_what_is_in_flight_and_leaves_the_rest(web, cluster):
    stopping = threading.Event()
    site = web.catalogue(8, {"/2": once(stopping, page())})
    # Were anything left leased, the second worker would outwait the test.
    cluster.configure([site], {"cache_ttl": 0}, lease_timeout="1h")
    first = cluster.start("crawl", "site", "-L", "INFO")
    first.wait_until(lambda: "/2" in site.paths, "a request to be in flight")
    first.process.send_signal(signal.SIGTERM)
    first.wait_until(lambda: "Closing spider" in first.stderr, "the stop to begin")
    stopping.set()
    assert "Traceback" not in first.finish(status=3).output

    cluster.start().finish()

    assert sorted(site.page_paths) == stored_paths(cluster, site) == sorted(site.pages)


def test_a_run_asks_the_site_after_a_watch_was_killed_but_not_beside_a_live_one(web, cluster):
    site, refresh = web.catalogue(1), ("crawl", "site", "-a", "refresh=1")
    cluster.configure([site], lease_timeout="1h")
    watch = cluster.start("crawl", "site", "-a", "watch=1")
    watch.wait_until(lambda: stored_paths(cluster, site) == ["/", "/1"], "the first pass")
    assert "joined a crawl that others began" in cluster.start(*refresh).finish().stderr
    assert site.page_paths == ["/", "/1"]

    watch.kill()
    cluster.start(*refresh).finish()
    assert site.page_paths == ["/", "/1"] * 2


def test_a_watch_that_is_stopped_while_it_listens_for_a_dead_one_exits_0(web, cluster):
    site, watch = web.catalogue(1), ("crawl", "site", "-a", "watch=1")
    cluster.configure([site], lease_timeout="1h")
    first = cluster.start(*watch)
    first.wait_until(lambda: stored_paths(cluster, site) == ["/", "/1"], "the first pass")
    first.kill()

    second = cluster.start(*watch)
    await_workers(cluster, 2)
    second.process.send_signal(signal.SIGTERM)

    assert "Traceback" not in second.finish().output


def test_a_request_that_keeps_killing_workers_is_set_aside(web, cluster):
    site = web.catalogue(4, {"/2": page("Poison")})
    cluster.configure([site], {"request_delay": 0.1}, lease_timeout=1)
    command = ("runspider", SAMPLES / "walker.py", "-a", f"shop={site.url()}")
    for _ in range(3):
        cluster.start(*command).finish(status=-signal.SIGKILL)

    survivor = cluster.start(*command).finish(status=3)

    assert f"Set aside {site.url('/2')}" in survivor.stderr
    assert [row["url"] for row in cluster.project.export("rejects")] == [site.url("/2")]
    assert {"/1", "/3", "/4"} <= set(site.paths)


def test_an_unreadable_entry_is_set_aside(web, cluster):
    site = web.catalogue(2)

    def damage_the_queue(visit):
        with Redis.from_url(cluster.redis.url) as client:
            queue = f"treadlight:crawl:site:{site.host}:queue"
            client.zadd(queue, {b"\x80" + bytes(19) + b"{not json": 0, b"short": 0})
        return page()

    site.pages["/1"] = damage_the_queue
    cluster.configure([site])

    assert cluster.start().finish(status=3).stderr.count("cannot be read") == 2
    assert len(cluster.project.export("rejects")) == 2
    assert site.page_paths == ["/", "/1", "/2"]


def test_a_login_stays_on_one_worker_and_starts_again_when_that_dies(web, cluster):
    orders, sessions = [f"/order/{number}" for number in range(25)], count(1)

    def log_in(visit):
        return page(links=orders, headers={"Set-Cookie": f"session={next(sessions)}"})

    joined, killed = threading.Event(), threading.Event()
    held = {"/robots.txt": once(joined, robots()), orders[-1]: once(killed, page())}
    site = web.site({"/login": log_in, **held}, fallback=page())
    cluster.configure({site: {"sticky": True}}, {"request_delay": 0.08}, lease_timeout=3)
    command = ("runspider", SAMPLES / "member.py", "-a", f"shop={site.origin}")
    workers = {worker.name: worker for worker in (cluster.start(*command) for _ in range(2))}
    await_workers(cluster, 2)
    joined.set()
    wait_until(lambda: orders[8] in site.paths, "some orders")
    owner = workers.pop(*senders(site.visits_to("/login")))
    owner.kill()
    killed.set()

    (heir,) = workers.values()
    heir.finish()

    assert senders(site.visits_to("/login")) == [owner.name, heir.name]
    asked = [visit for visit in site.visits if visit.path in orders]
    cookies = {(visit.headers["X-Worker"], visit.headers["Cookie"]) for visit in asked}
    assert cookies == {(owner.name, "session=1"), (heir.name, "session=2")}
    assert len(cluster.project.export("items")) == len(orders)


def test_a_request_that_only_waits_for_the_database_is_not_set_aside(web, cluster, postgres):
    def stop_the_database(visit):
        postgres.stop()
        return page()

    site = web.catalogue(1, {"/1": stop_the_database})
    cluster.configure([site], {"cache_ttl": 0}, lease_timeout=1, cache_storage="files")

    def answers():
        return sum(bool(visit.status) for visit in site.visits_to("/1"))

    def counted_deaths():
        with Redis.from_url(cluster.redis.url) as client:
            return any(client.hlen(key) for key in client.keys("treadlight:*:deaths"))

    for number in range(1, 4):
        worker = cluster.start()
        worker.wait_until(lambda n=number: answers() == n, "the request")
        worker.wait_until(lambda: not counted_deaths(), "its callback to end")
        worker.kill()
        postgres.start()
    site.pages["/1"] = page()
    cluster.start().finish()
    assert len(cluster.project.export("pages")) == 2
