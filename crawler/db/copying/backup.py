"""Saves a SQLite database that may be in use, as one file that is whole or not there."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from crawler.db.sql.sqlite import BUSY_TIMEOUT
from crawler.errors import BadInput, ServiceUnavailable

_SIDE_FILES = ("-wal", "-shm", "-journal")


def back_up(database: Path, file: Path, *, replace: bool = False) -> int:
    """Returns its size. The database is not migrated, so this can come before an upgrade."""
    try:
        _check_place(database, file, replace=replace)
        with TemporaryDirectory(prefix=".treadlight-backup-", dir=file.parent) as folder:
            draft = Path(folder) / "draft"
            draft.touch(mode=0o600)
            _save(database, draft)
            with draft.open("rb+") as saved:
                os.fsync(saved.fileno())
            _check_place(database, file, replace=replace)
            return draft.replace(file).stat().st_size
    except OSError as error:
        raise ServiceUnavailable(f"cannot write {file}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise ServiceUnavailable(f"cannot save {database} as {file}: {error}") from None


def _check_place(database: Path, file: Path, *, replace: bool) -> None:
    if file.resolve() in (Path(f"{database.resolve()}{end}") for end in ("", *_SIDE_FILES)):
        raise BadInput(f"{file} is the database's own file: name another")
    if not file.parent.is_dir():
        raise BadInput(f"there is no folder {file.parent}")
    if file.exists() and not file.is_file():
        raise BadInput(f"{file} is not a plain file: name the file to write")
    if os.path.lexists(file) and not replace:
        raise BadInput(f"{file} exists: name another file, or give --force to replace it")
    # SQLite would apply what that holds to the new file.
    if side := next((end for end in _SIDE_FILES if Path(f"{file}{end}").exists()), None):
        raise BadInput(f"{file} may be in use, since there is a {file.name}{side}: name another")


def _save(database: Path, draft: Path) -> None:
    with closing(sqlite3.connect(database, timeout=BUSY_TIMEOUT)) as source:
        source.execute("VACUUM INTO ?", (str(draft.absolute()),))
    with closing(sqlite3.connect(draft)) as saved:
        (finding,) = saved.execute("PRAGMA quick_check(1)").fetchone()
    if finding != "ok":
        raise sqlite3.DatabaseError(" ".join(finding.split()))
