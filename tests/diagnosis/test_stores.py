"""What `doctor` finds in the journal, the database's encoding and Redis's ACL."""

import sqlite3
from contextlib import closing

import pytest
from redis import Redis

from crawler.db.connection import connect
from crawler.db.sql.encoding import encoding_problem
from crawler.errors import ServiceUnavailable
from crawler.frontier.local.damage import check_journal
from crawler.frontier.local.journal import Journal


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as journal, journal:
        journal.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: overwrite(path, 0),
        lambda path: overwrite(path, 8 * 4096),
        lambda path: path.write_bytes(path.read_bytes()[:10_000]),
        lambda path: execute(path, "DROP TABLE seen"),
        lambda path: execute(path, "INSERT INTO gates VALUES ('shop.example', '{')"),
    ],
)
def test_a_damaged_journal_is_found_and_left_as_it_is(tmp_path, damage):
    Journal(path := tmp_path / "frontier.db").close()
    damage(path)
    before = path.read_bytes()
    with pytest.raises(ServiceUnavailable, match=r"is damaged .* move it away"):
        check_journal(path)
    assert path.read_bytes() == before


def test_doctor_passes_a_sound_journal_and_fails_a_damaged_one(project):
    project.configure([])
    project.state_dir.mkdir()
    Journal(path := project.state_dir / "frontier.db").close()
    assert "frontier.db is sound" in project.run("doctor").stdout
    overwrite(path, 8 * 4096)
    assert "frontier.db is damaged" in project.run("doctor", status=1).stdout


def test_utf8_is_no_problem(engine):
    assert encoding_problem(engine) is None


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_another_encoding_is(postgres, encoding):
    engine = connect(postgres.new_database(f"template0 ENCODING '{encoding}'"))
    assert f"encoding {encoding}, not UTF-8" in encoding_problem(engine)
    engine.dispose()


def test_doctor_says_which_rule_an_acl_lacks(project, redis, close_later):
    admin = close_later(Redis.from_url(redis.url))
    project.configure([], redis_url=redis.url.replace("//", "//crawler:hush@"))
    for rules, status, said in [
        ("~treadlight:* ~site:start_urls +@all -@dangerous", 0, "fit for a crawl"),
        ("~treadlight:* +@all -unlink", 1, "`~site:start_urls`|`+unlink`"),
        ("~treadlight:meta ~treadlight:w* ~site:* +@all", 1, "`~treadlight:*`"),
        ("~* +@all -@scripting", 1, "`+evalsha"),
    ]:
        admin.execute_command("ACL", "SETUSER", "crawler", "reset", "on", ">hush", *rules.split())
        output = project.run("doctor", status=status).output
        assert all(each in output for each in said.split("|")) and "hush" not in output
    assert admin.keys() == []
