"""Real Postgres and Redis servers that a test may stop and start."""

import os
import pwd
import shutil
import signal
import subprocess
import uuid
from contextlib import closing
from functools import cached_property

import psycopg2
import redis

from crawler.db.connection import open_database
from tests.support.migrated import with_new_id
from tests.support.programs import Server


class Postgres(Server):
    program = "postgres"
    stop_signal = signal.SIGINT  # "fast" shutdown: drops clients, keeps what was committed

    def __init__(self):
        super().__init__()
        self._last_scratch = None
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self.run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        initdb = self.executable.resolve().with_name("initdb")
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale"]
        subprocess.run(
            [initdb, *options, "--no-sync", "data"],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
            check=True,
            **self.run_as,
        )

    def arguments(self):
        return [
            *("-D", "data"),
            f"--port={self.port}",
            "--listen_addresses=127.0.0.1",
            "--unix_socket_directories=",
            "--fsync=off",
            "--full_page_writes=off",
            "--shared_buffers=32MB",
        ]

    def is_ready(self):
        try:
            self._execute("SELECT 1")
        except psycopg2.OperationalError:
            return False
        return True

    def new_database(self, template="template1"):
        """The URL of an empty database. Starts the server if an earlier test left it stopped."""
        self.start()
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        return self._url(name)

    def scratch_database(self, *, migrated):
        """For one test. A `migrated` one is a copy of one that the migrations have made."""
        self._drop_last_scratch()
        url = self.new_database(self._migrated) if migrated else self.new_database()
        if migrated:
            self._execute(with_new_id(), url)
        self._last_scratch = url.rpartition("/")[2]
        return url

    def _drop_last_scratch(self):
        """Removing its 300 files is quick only before they have reached the disk."""
        self.start()
        name = self._last_scratch
        if name and not self._execute(f"SELECT 1 FROM pg_stat_activity WHERE datname = '{name}'"):
            self._execute(f"DROP DATABASE IF EXISTS {name}")

    @cached_property
    def _migrated(self):
        engine = open_database(self.new_database())
        engine.dispose()
        return engine.url.database

    def _url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def _execute(self, statement, url=None):
        with closing(psycopg2.connect(url or self._url("postgres"))) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.rowcount


class Redis(Server):
    program = "redis-server"
    stop_signal = signal.SIGTERM

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def arguments(self):
        (self.folder / "data").mkdir(exist_ok=True)
        return [
            *("--bind", "127.0.0.1"),
            *("--port", self.port),
            *("--dir", "data"),
            *("--appendonly", "yes"),
            *("--appendfsync", "no"),
            *("--save", ""),
        ]

    def is_ready(self):
        if not super().is_ready():
            return False
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:  # still loading its data
            return False

    def restart_empty(self):
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.start()
