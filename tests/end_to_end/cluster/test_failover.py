import threading

from crawler.db.connection import open_database
from crawler.db.control.orders import add_urls
from tests.end_to_end.cluster.watching import once
from tests.support.cluster import Cluster
from tests.support.replication import Replicated
from tests.support.replies import page


def test_what_was_added_just_before_a_failover_is_queued_again(web, project, postgres, close_later):
    redis = close_later(Replicated()).start()
    cluster = Cluster(project, redis, postgres.new_database())
    item, failed_over = page("Item"), threading.Event()
    site = web.site({"/": once(failed_over, item), "/added": item, "/edited": item})
    cluster.configure([site])
    worker = cluster.start("crawl", "site", "-a", "watch=1")
    worker.wait_until(lambda: "/" in site.paths, "the domain's one permit to be in use")

    redis.cut_replication()
    database = open_database(cluster.database_url)
    add_urls(database, [site.url("/added")])
    database.dispose()
    cluster.configure({site: {"start_urls": [site.url(), site.url("/edited")]}})
    (seen,) = redis.primary.ask("KEYS", f"*:{site.host}:seen")
    worker.wait_until(lambda: redis.primary.ask("SCARD", seen) >= 3, "both to be queued")
    redis.kill_primary()
    failed_over.set()

    worker.wait_until(lambda: {"/added", "/edited"} <= set(site.paths), "both to be fetched")
    doctor = project.run("doctor", status=None).output
    assert f"crawl via 127.0.0.1:{redis.sentinel.port} is reachable" in doctor
    assert "s3cret" not in worker.output + doctor
