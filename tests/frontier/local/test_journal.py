import sqlite3
import threading
from contextlib import closing

from crawler.frontier.local.journal import Journal
from crawler.frontier.local.steps import SAVE_NOTE


def test_old_notes_are_dropped_by_the_one_thread_that_writes(tmp_path):
    """Two threads in one connection's transaction would commit each other's."""
    path, now, writers = tmp_path / "frontier.db", 30 * 86400, set()
    with closing(Journal(path)) as journal:
        journal.write((SAVE_NOTE, ("a", "old", b"1", 0)), (SAVE_NOTE, ("a", "new", b"2", now)))

    def note_writer(statement):
        if statement.startswith("BEGIN"):
            writers.add(threading.current_thread().name)

    with closing(Journal(path)) as journal:
        journal._db.set_trace_callback(note_writer)
        assert journal.notes(now) == {"a": {"new": b"2"}}

    assert writers == {"frontier"}
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT name FROM notes").fetchall() == [("new",)]
