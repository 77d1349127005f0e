"""Records the stores that this checkout leaves when a crawl is killed in mid-pass.

Run it in a checkout of the release, with this folder copied in:

    python -m tests.end_to_end.released.record tests/end_to_end/released/stores/COMMIT
"""

import json
import shutil
import socket
import sys
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import text

from crawler.db.connection import open_database
from crawler.db.models import AddedUrlRow
from crawler.urls import url_key
from tests.end_to_end.released import dumps, shops
from tests.support.project import Project
from tests.support.replies import HANG, redirect
from tests.support.stores import Postgres, Redis
from tests.support.web import Web

KINDS = ("pages", "products", "changes", "attempts")
NEVER_ANSWERED = (
    "http://known.test/new-pot",
    "http://maps.test/second.xml",
    "http://slow.test/robots.txt",
    "http://added.test/robots.txt",
)


def crawl_until_killed(project, gateway, database, **stores):
    """Two whole passes with a change of price between them, and the beginning of a third."""
    shops.configure(project, shops.first_domains(), **stores)
    listing = project.write("proxies.txt", gateway.origin)
    project.run("proxies", "import", listing, *(f"--domain={host}" for host in shops.POOLED))
    for price in ("10.00", "9.50"):
        gateway.pages = shops.pages(price)
        project.crawl()

    shops.configure(project, shops.last_domains(), **stores)
    project.run("pause", "paused.test")
    engine = open_database(database)
    with engine.begin() as connection:
        row = {"url": shops.ADDED_URL, "url_key": url_key(shops.ADDED_URL), "at": datetime.now(UTC)}
        connection.execute(AddedUrlRow.__table__.insert(), row)
    gateway.pages |= _last_pages()
    gateway.visits.clear()
    crawl = project.start("crawl", "site")
    crawl.wait_until(lambda: set(NEVER_ANSWERED) <= set(gateway.paths), "the requests that hang")
    halted = text("SELECT count(*) FROM domain_states WHERE is_halted")
    crawl.wait_until(lambda: _scalar(engine, halted) == 2, "both halts to be reported")
    time.sleep(1)  # For the writers.
    crawl.kill()
    engine.dispose()
    return {kind: project.export(kind) for kind in KINDS} | {"asked": gateway.paths}


def _last_pages():
    now = datetime.now(UTC).isoformat()
    children = (f"<loc>http://maps.test/{name}.xml</loc>" for name in ("first", "second"))
    return dict.fromkeys(NEVER_ANSWERED, HANG) | {
        "http://known.test/pot": redirect("/new-pot", 301),
        "http://maps.test/index.xml": shops.sitemap(*children, index=True),
        "http://maps.test/first.xml": shops.sitemap(
            f"<loc>http://maps.test/edited</loc><lastmod>{now}</lastmod>",
            "<loc>http://maps.test/untouched</loc>",
        ),
    }


def _scalar(engine, query):
    with engine.connect() as connection:
        return connection.scalar(query)


def record_local(project, gateway, out):
    state = project.state_dir
    seen = crawl_until_killed(project, gateway, f"sqlite:///{state / 'treadlight.db'}")
    shutil.copytree(state / "cache", out / "cache")
    return {
        "seen.json": json.dumps(seen),
        "treadlight.sql": dumps.dump_sqlite(state / "treadlight.db"),
        "frontier.sql": dumps.dump_sqlite(state / "frontier.db"),
    }


def record_shared(project, gateway, out):
    with closing(Postgres()) as postgres, closing(Redis()) as redis:
        url, redis_url = postgres.new_database(), redis.start().url
        seen = crawl_until_killed(project, gateway, url, database_url=url, redis_url=redis_url)
        return {
            "seen.json": json.dumps(seen),
            "postgres.sql": dumps.dump_postgres(postgres, url),
            "redis.jsonl": dumps.dump_redis(redis_url),
        }


def main(folder):
    for name, record in {"local": record_local, "shared": record_shared}.items():
        (out := folder / name).mkdir(parents=True)
        with (
            TemporaryDirectory() as scratch,
            closing(Web(Path(scratch))) as web,
            closing(Project(Path(scratch))) as project,
        ):
            for file, dump in record(project, web.site(host="127.0.0.1"), out).items():
                (out / file).write_text(dump.replace(f"{socket.gethostname()}:", "host:"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
