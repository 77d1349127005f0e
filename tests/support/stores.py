"""Real Postgres and Redis servers that a test may stop and start."""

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
        self.avoid_root()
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


class Pgbouncer(Server):
    """In transaction mode. It takes its connections in turn, so no session keeps one."""

    program = "pgbouncer"

    def __init__(self, postgres, pool_size):
        super().__init__()
        self.avoid_root()
        self._postgres = postgres
        (self.folder / "users.txt").write_text('"postgres" ""\n')
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\n"
            "unix_socket_dir =\nauth_type = trust\nauth_file = users.txt\n"
            f"pool_mode = transaction\ndefault_pool_size = {pool_size}\n"
            "server_round_robin = 1\nserver_login_retry = 1\n"
        )

    def arguments(self):
        return ["pgbouncer.ini"]

    def before(self, database_url):
        return database_url.replace(f":{self._postgres.port}/", f":{self.port}/")


class Redis(Server):
    program = "redis-server"
    stop_signal = signal.SIGTERM

    def __init__(self, *options):
        super().__init__()
        self.options = options

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def ask(self, *command):
        with redis.Redis.from_url(self.url, decode_responses=True) as client:
            return client.execute_command(*command)

    def arguments(self):
        (self.folder / "data").mkdir(exist_ok=True)
        return [
            *("--bind", "127.0.0.1"),
            *("--port", self.port),
            *("--dir", "data"),
            *("--appendonly", "yes"),
            *("--appendfsync", "no"),
            *("--save", ""),
            *("--repl-diskless-sync-delay", 0),
            *self.options,
        ]

    def is_ready(self):
        if not super().is_ready():
            return False
        try:
            return self.ask("PING")
        except redis.ConnectionError:  # still loading its data
            return False

    def restart_empty(self):
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.start()
