from contextlib import closing

import psycopg2

from tests.end_to_end.cluster.test_outages import DELAY, under_way
from tests.end_to_end.cluster.watching import stored_paths
from tests.support.stores import Pgbouncer

POOL_SIZE = 2
LEFT_IN_THE_SESSION = """
    SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
    UNION SELECT name FROM pg_prepared_statements
    UNION SELECT name FROM pg_cursors
    UNION SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
"""


def test_two_workers_migrate_and_crawl_through_pgbouncer(web, cluster, postgres, close_later):
    pgbouncer = close_later(Pgbouncer(postgres, POOL_SIZE)).start()
    cluster.database_url = pgbouncer.before(cluster.database_url)
    site = web.catalogue(30)
    with under_way(cluster, site, workers=2) as workers:
        assert left_in_sessions(cluster.database_url) == []
        pgbouncer.stop()
        pgbouncer.start()
    for worker in workers:
        worker.finish()

    assert stored_paths(cluster, site) == sorted(site.pages)
    assert min(site.gaps) >= DELAY
    assert site.host in cluster.project.run("status").stdout
    assert left_in_sessions(cluster.database_url) == []


def left_in_sessions(url):
    """Two transactions at once hold every connection of the pool."""
    with closing(psycopg2.connect(url)) as one, closing(psycopg2.connect(url)) as other:
        cursors = [one.cursor(), other.cursor()]
        for statement in ("SELECT 1", LEFT_IN_THE_SESSION):  # First, no worker may have one.
            for cursor in cursors:
                cursor.execute(statement)
        return [name for cursor in cursors for (name,) in cursor]


def test_stored_pages_are_rescheduled_through_a_pool_of_one(web, cluster, postgres, close_later):
    """As when all workers start at once: none may wait for a connection while it holds one."""
    pgbouncer = close_later(Pgbouncer(postgres, pool_size=1)).start()
    cluster.database_url = pgbouncer.before(cluster.database_url)
    site = web.catalogue(3)
    for recrawl in (3600, 0.01):
        cluster.configure({site: {"recrawl": recrawl}})
        cluster.start().finish(timeout=30)

    assert [site.paths.count(path) for path in site.pages] == [2, 2, 2, 2]
