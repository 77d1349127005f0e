"""Today's code takes over what a release left when it was killed. record.py made the stores."""

import json
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from crawler.db.connection import open_database
from crawler.db.models import ProxyRow
from tests.end_to_end.released import dumps, shops
from tests.support.project import Project
from tests.support.stores import Redis
from tests.support.web import Web

RECORDINGS = sorted(Path(__file__).parent.glob("stores/*/*"))
KINDS = ("pages", "products", "changes", "attempts")


def restore_local(recording, project):
    """SQLite, frontier.db and the file cache."""
    shutil.copytree(recording / "cache", project.state_dir / "cache")
    for name in ("treadlight", "frontier"):
        dumps.load_sqlite(project.state_dir / f"{name}.db", (recording / f"{name}.sql").read_text())
    return {"database_url": f"sqlite:///{project.state_dir / 'treadlight.db'}"}


def restore_shared(recording, request):
    """Postgres with the cache in it, and Redis."""
    database_url, redis = request.getfixturevalue("postgres").new_database(), Redis()
    request.addfinalizer(redis.close)
    dumps.load_postgres(database_url, (recording / "postgres.sql").read_text())
    dumps.load_redis(redis.start().url, (recording / "redis.jsonl").read_text())
    return {"database_url": database_url, "redis_url": redis.url}


def move_proxy_to(port, database_url):
    engine = open_database(database_url)
    with engine.begin() as connection:
        connection.execute(update(ProxyRow).values(proxy_port=port))
    engine.dispose()


@pytest.fixture(scope="module", params=RECORDINGS, ids=lambda it: f"{it.parent.name}-{it.name}")
def upgrade(request, tmp_path_factory):
    recording, folder = request.param, tmp_path_factory.mktemp("upgrade")
    with closing(Web(folder)) as web, closing(Project(folder)) as project:
        is_local = recording.name == "local"
        stores = (
            restore_local(recording, project) if is_local else restore_shared(recording, request)
        )
        shops.configure(project, shops.last_domains(), **stores)
        gateway = web.site(shops.pages("9.50"), host="127.0.0.1")
        move_proxy_to(gateway.port, stores["database_url"])
        yield SimpleNamespace(
            gateway=gateway,
            released=json.loads((recording / "seen.json").read_text()),
            opened={kind: project.export(kind) for kind in KINDS},
            status=project.run("status").stdout,
            summary=project.crawl(status=3).stderr,
            resumed={kind: project.export(kind) for kind in KINDS},
        )


def by_url(rows):
    return {row["url"]: row for row in rows}


@pytest.mark.parametrize("kind", KINDS)
def test_every_row_opens_as_it_was(upgrade, kind):
    before, after = upgrade.released[kind], upgrade.opened[kind]
    assert before and len(after) == len(before)
    assert all(old.items() <= new.items() for old, new in zip(before, after, strict=True))


def test_the_pass_is_finished_and_not_begun_again(upgrade):
    assert by_url(upgrade.resumed["pages"]).keys() - by_url(upgrade.opened["pages"]).keys() == {
        "http://known.test/new-pot",
        "http://maps.test/listed",
        "http://slow.test/",
        shops.ADDED_URL,
    }
    finished = {"http://known.test/", "http://known.test/tea", "http://maps.test/first.xml"}
    assert finished <= set(upgrade.released["asked"])
    assert finished.isdisjoint(upgrade.gateway.paths)


def test_the_cache_answers_and_revalidates(upgrade):
    assert "http://maps.test/untouched" not in upgrade.gateway.paths
    assert {visit.status for visit in upgrade.gateway.visits_to("http://known.test/cup")} == {304}


def test_a_queued_lastmod_still_overrules_the_cache(upgrade):
    assert "http://maps.test/edited" in upgrade.gateway.paths


def test_a_queued_robots_txt_is_asked_for_once(upgrade):
    assert upgrade.gateway.paths.count("http://slow.test/robots.txt") == 1


def test_a_queued_redirect_keeps_its_time_and_is_the_only_new_change(upgrade):
    (change,) = [row for row in upgrade.resumed["changes"] if row not in upgrade.opened["changes"]]
    assert (change["url"], change["old"], change["new"]) == ("http://known.test/pot", "200", "301")
    first_new_attempt = upgrade.resumed["attempts"][len(upgrade.opened["attempts"])]
    assert change["at"] < first_new_attempt["at"]


def test_halts_and_pauses_keep_their_reasons(upgrade):
    assert "no usable proxy: its pool is empty or disabled" in upgrade.status
    assert "paused by an operator" in upgrade.status
    assert "treadlight proxies import FILE --domain dry.test" in upgrade.summary
    assert "treadlight resume paused.test" in upgrade.summary
    assert not any("paused.test" in url for url in upgrade.gateway.paths)
