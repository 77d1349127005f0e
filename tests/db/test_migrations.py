import subprocess
import sys
import zipfile
from subprocess import PIPE

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from crawler.cache.database import DatabaseStorage
from crawler.cache.entry import cache_key, metadata_of
from crawler.cache.policy import new_entry
from crawler.db.connection import database_id, open_database
from crawler.db.migrations import VERSION_TABLE, known_revisions
from crawler.db.models import Base  # with every table declared
from crawler.zstd import zstd
from tests.db.samples import column, run_sql
from tests.support.paths import ROOT

pytestmark = pytest.mark.usefixtures("real_migrations")

OPEN = """
import sys
from crawler.db import connection
print("ready", flush=True)
sys.stdin.read()
engine = connection.open_database(sys.argv[1])
print(connection.database_id(engine), "alembic" in sys.modules, connection.__file__)
"""


def open_in_processes(url, count=1, script=OPEN, cwd=ROOT):
    """Each one's database id, whether it imported Alembic, and where its code came from."""
    command = [sys.executable, "-c", script, url]
    children = [
        subprocess.Popen(command, cwd=cwd, stdin=PIPE, stdout=PIPE, text=True) for _ in range(count)
    ]
    for child in children:
        child.stdout.readline()
    for child in children:
        child.stdin.close()
    answers = []
    for child in children:
        with child:
            answers.append(child.stdout.read().split(maxsplit=2))
    assert [child.returncode for child in children] == [0] * count
    return answers


def test_migrations_and_models_agree(opened, database_url):
    engine = opened(database_url)
    options = {"version_table": VERSION_TABLE, "compare_server_default": True}
    with engine.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, Base.metadata) == []
        assert context.get_current_revision() == known_revisions()[-1]


def test_a_cache_from_before_readings_opens_whole(database_url, monkeypatch):
    upgrade, key = command.upgrade, cache_key("http://shop.test/")
    entry = new_entry("http://shop.test/", 200, [], b"body", 1000)
    with monkeypatch.context() as older:
        older.setattr(command, "upgrade", lambda config, head: upgrade(config, "0003"))
        engine = open_database(database_url)
    with engine.begin() as connection:
        connection.execute(
            text("INSERT INTO cache_entries VALUES (:key, '2026-01-01', '', 1, :details, :body)"),
            {"key": key, "details": metadata_of(key, entry), "body": zstd.compress(entry.body)},
        )
    engine.dispose()

    engine = open_database(database_url)
    assert DatabaseStorage(engine, 10**6).get(key) == entry
    engine.dispose()


def test_requests_that_were_not_counted_are_taken_from_the_attempts(database_url, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as older:
        older.setattr(command, "upgrade", lambda config, head: upgrade(config, "0011"))
        engine = open_database(database_url)
    for statement in [
        "INSERT INTO domains (domain_name) VALUES ('a.test'), ('b.test')",
        "INSERT INTO proxies (proxy_url, proxy_port) VALUES ('gw.test', 1)",
        "INSERT INTO domain_proxies (domain_id, proxy_id, success_count, created_at) "
        "VALUES (1, 1, 1, '2026-01-01'), (2, 1, 9, '2026-01-01')",
        *(
            "INSERT INTO attempts (url, domain, at, worker, proxy_id, try_number, verdict, ms, "
            f"bytes) SELECT '', domain_name, '{year}-06-01', '', 1, 1, '', 1, 1 FROM domains"
            for year in (2025, 2026, 2026, 2026)
        ),
    ]:
        run_sql(engine, statement)
    engine.dispose()

    engine = open_database(database_url)
    assert column(engine, "domain_proxies", "request_count") == [3, 9]
    engine.dispose()


@pytest.mark.slow
def test_of_several_processes_that_start_at_once_one_migrates(database_url):
    ids, imported_alembic, _ = zip(*open_in_processes(database_url, 4), strict=True)
    assert len(set(ids)) == 1
    assert imported_alembic.count("True") == 1


@pytest.mark.slow
def test_an_up_to_date_database_opens_without_alembic(engine, database_url):
    [answer] = open_in_processes(database_url)
    assert answer[:2] == [database_id(engine), "False"]


@pytest.mark.slow
def test_migrations_run_from_a_zipped_egg(tmp_path):
    with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
        for path in (*ROOT.glob("crawler/**/*.py"), *ROOT.glob("proxies/**/*.py")):
            egg.write(path, path.relative_to(ROOT))
    script = f"import sys; sys.path.insert(0, {egg.filename!r})\n{OPEN}"
    [answer] = open_in_processes(f"sqlite:///{tmp_path}/a.db", script=script, cwd=tmp_path)
    assert answer[1] == "True"
    assert answer[2].startswith(egg.filename)
