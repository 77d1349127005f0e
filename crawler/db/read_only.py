"""Reads a SQLite database that we may not write to, through a private copy.

In place, a database in WAL mode needs side files that a reader may be unable to make. SQLite's
`immutable` does without them, but misses the rows in a -wal file, and is misled by a writer that
starts meanwhile. A copy can also be migrated, if an older release wrote it.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Engine

from crawler.db.connection import connect
from crawler.db.migrations import bring_up_to_date
from crawler.db.sql.sqlite import BUSY_TIMEOUT
from crawler.errors import ServiceUnavailable

_WITH_DATA = ("", "-wal", "-journal")
_TRIES = 3


def is_read_only(file: Path) -> bool:
    """Whether it exists, but it, its folder or a side file cannot be written.

    Raises ServiceUnavailable if its folder is closed to us.
    """
    try:
        file.stat()
    except PermissionError:
        raise ServiceUnavailable(
            f"cannot read {file} (Permission denied): run this as the owner of its folder"
        ) from None
    except OSError:
        return False
    file = file.resolve()
    needed = (file.parent, *_existing(file, ("", "-wal", "-shm")).values())
    return not all(os.access(each, os.W_OK) for each in needed)


@contextmanager
def private_copy(file: Path) -> Iterator[Engine]:
    """Of the database, with its tables up to date. Raises ServiceUnavailable or BadInput."""
    with copy_of(file) as copy:
        engine = connect(URL.create("sqlite", database=str(copy)).render_as_string())
        try:
            bring_up_to_date(engine)
            yield engine
        finally:
            engine.dispose()


@contextmanager
def copy_of(file: Path) -> Iterator[Path]:
    """All that was committed to any SQLite file at one moment. Raises ServiceUnavailable."""
    with TemporaryDirectory(prefix="treadlight-") as folder:
        copy = Path(folder, file.name)
        try:
            is_whole = any(_copied(file.resolve(), copy) for _ in range(_TRIES))
        except (OSError, sqlite3.Error) as error:
            raise ServiceUnavailable(
                f"cannot copy the read-only database {file} in order to read it ({error}): check "
                "that it and its -wal and -shm files are readable, and that TMPDIR has room"
            ) from None
        if not is_whole:
            raise ServiceUnavailable(f"{file} kept changing while it was read: run this again")
        yield copy


def _copied(file: Path, copy: Path) -> bool:
    """False if a writer came or went meanwhile."""
    for stale in copy.parent.iterdir():
        stale.unlink()
    if len(_existing(file, ("-wal", "-shm"))) == 2:  # A writer may be at work, so SQLite must lock.
        with (
            closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", BUSY_TIMEOUT, uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
        return True
    try:
        before = _versions(file)
        for suffix in before:
            shutil.copyfile(f"{file}{suffix}", f"{copy}{suffix}")
        return _versions(file) == before
    except FileNotFoundError:
        return False


def _versions(file: Path) -> dict[str, tuple[int, int]]:
    stats = {suffix: path.stat() for suffix, path in _existing(file, _WITH_DATA).items()}
    return {suffix: (stat.st_size, stat.st_mtime_ns) for suffix, stat in stats.items()}


def _existing(file: Path, suffixes: tuple[str, ...]) -> dict[str, Path]:
    return {suffix: path for suffix in suffixes if (path := Path(f"{file}{suffix}")).exists()}
