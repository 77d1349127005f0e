import socket
import stat
import traceback
from datetime import UTC, datetime, timedelta, timezone

import pytest
from sqlalchemy import insert, text
from sqlalchemy.exc import StatementError

from crawler.db.connection import database_id, open_database
from crawler.db.models import ReceiptRow
from crawler.db.sql.transactions import reading, writing
from crawler.errors import BadInput, ServiceUnavailable
from tests.db.samples import column, run_sql

PASSWORD = "hunter2"


def refusal(url, kind):
    with pytest.raises(kind) as raised:
        open_database(url)
    assert PASSWORD not in "".join(traceback.format_exception(raised.value))
    assert "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.usefixtures("real_migrations")
def test_a_database_keeps_an_id_of_its_own(opened, database_url, tmp_path):
    first, again = database_id(opened(database_url)), database_id(opened(database_url))
    assert first == again != database_id(opened(f"sqlite:///{tmp_path}/other.db"))


def test_an_old_sqlite_is_refused_before_anything_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    assert "3.35 or later" in refusal(f"sqlite:///{tmp_path}/a.db", ServiceUnavailable)
    assert not list(tmp_path.iterdir())


def test_a_path_that_cannot_be_is_named(tmp_path):
    assert "home folder" in refusal("sqlite:///~no-such-user/a.db", BadInput)
    assert "too long" in refusal(f"sqlite:///{tmp_path}/{'x' * 300}/a.db", ServiceUnavailable)


def test_sqlite_is_private_and_durable(opened, tmp_path):
    folder = tmp_path / "state"
    with reading(opened(f"sqlite:///{folder}/a.db")) as connection:
        names = ("journal_mode", "synchronous", "foreign_keys")
        assert [connection.scalar(text(f"PRAGMA {name}")) for name in names] == ["wal", 2, 1]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}


def test_the_short_postgres_scheme_works(opened, postgres):
    url = postgres.new_database().replace("postgresql://", "postgres://")
    assert opened(url).driver == "psycopg2"


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"me:{PASSWORD}@127.0.0.1/db",
        f"mysql://me:{PASSWORD}@127.0.0.1/db",
        f"postgresql://me:{PASSWORD}/db",
        f"postgresql://me:a@{PASSWORD}@127.0.0.1/db",
        "sqlite://",
        "sqlite:///:memory:",
        "sqlite://two/slashes.db",
    ],
)
def test_a_bad_url_is_bad_input(url):
    assert "database_url" in refusal(url, BadInput)


def test_an_unknown_postgres_option_is_named(postgres):
    assert "sslmod" in refusal(postgres.new_database() + "?sslmod=require", BadInput)


def test_a_file_that_is_not_sqlite_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("my notes\n" * 100)
    assert "not a SQLite database" in refusal(f"sqlite:///{path}", BadInput)
    assert path.read_text() == "my notes\n" * 100


def test_a_place_that_cannot_hold_the_file_is_named(tmp_path):
    (tmp_path / "file").touch()
    assert "is a folder" in refusal(f"sqlite:///{tmp_path}", BadInput)
    assert "Cannot create" in refusal(f"sqlite:///{tmp_path}/file/a.db", ServiceUnavailable)


def test_an_unreachable_server_is_named():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{not_listening.getsockname()[1]}/db"
        assert place in refusal(f"postgresql://me:{PASSWORD}@{place}", ServiceUnavailable)


def test_a_database_from_a_newer_release_is_refused(engine, database_url):
    run_sql(engine, "UPDATE treadlight_version SET version_num = '9999'")
    assert "newer release" in refusal(database_url, BadInput)


def test_times_need_a_zone_and_come_back_in_utc(engine):
    moment = datetime(2030, 1, 1, 12, tzinfo=timezone(timedelta(hours=5)))
    receipt = insert(ReceiptRow).values(writer_id="a", batch_number=1)
    with pytest.raises(StatementError, match="time zone"), writing(engine) as connection:
        connection.execute(receipt.values(at=moment.replace(tzinfo=None)))
    with writing(engine) as connection:
        connection.execute(receipt.values(at=moment))
    [stored] = column(engine, "write_receipts", "at")
    assert (stored, stored.tzinfo) == (moment, UTC)
