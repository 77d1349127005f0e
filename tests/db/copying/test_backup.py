import pytest

from crawler.db.copying.backup import back_up
from crawler.db.sql.transactions import writing
from crawler.errors import BadInput, ServiceUnavailable
from tests.db.samples import column, page


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'live.db'}"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


def test_it_holds_what_is_committed_and_is_private(engine, write, opened, tmp_path, folder):
    write(page(title="committed"))
    with writing(engine) as connection:
        connection.exec_driver_sql("UPDATE pages SET title = 'not yet'")
        back_up(tmp_path / "live.db", folder / "saved.db")
    assert [(f.name, f.stat().st_mode & 0o777) for f in folder.iterdir()] == [("saved.db", 0o600)]
    assert column(opened(f"sqlite:///{folder / 'saved.db'}"), "pages", "title") == ["committed"]
    with pytest.raises(BadInput, match="in use"):
        back_up(tmp_path / "live.db", folder / "saved.db", replace=True)


def test_a_refusal_or_failure_alters_nothing(engine, tmp_path, folder):
    live, old = tmp_path / "live.db", folder / "old.db"
    old.write_text("an earlier backup")
    with pytest.raises(BadInput, match="--force"):
        back_up(live, old)
    for own in (live, folder / ".." / "live.db-wal"):
        with pytest.raises(BadInput, match="own file"):
            back_up(live, own, replace=True)
    (tmp_path / "damaged.db").write_text("not a database" * 100)
    with pytest.raises(ServiceUnavailable, match="not a database"):
        back_up(tmp_path / "damaged.db", old, replace=True)
    assert [file.read_text() for file in folder.iterdir()] == ["an earlier backup"]
    assert back_up(live, old, replace=True) == old.stat().st_size > 1000
