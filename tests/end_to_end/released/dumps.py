"""Stores as text, so that they can be reviewed, and loaded into any version of their server."""

import json
import sqlite3
import subprocess
from contextlib import closing

import psycopg2
from redis import Redis


def dump_sqlite(path):
    with closing(sqlite3.connect(path)) as db:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        return "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};\n"])


def load_sqlite(path, dump):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(dump)


def dump_postgres(server, url):
    command = [server.executable.resolve().with_name("pg_dump"), "--inserts", "--no-owner", url]
    lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    return "".join(line for line in lines if line.strip() and not line.startswith(("--", "\\")))


def load_postgres(url, dump):
    with closing(psycopg2.connect(url)) as connection, connection:
        connection.cursor().execute(dump)


def dump_redis(url):
    """One command to a line."""
    with _redis(url) as client:
        return "".join(f"{json.dumps(_command(client, key))}\n" for key in sorted(client.keys()))


def load_redis(url, dump):
    with _redis(url) as client:
        for line in dump.splitlines():
            client.execute_command(*json.loads(line))


def _redis(url):
    return Redis.from_url(url, encoding="latin-1", decode_responses=True)


def _command(client, key):
    match client.type(key):
        case "hash":
            return ["HSET", key, *(part for pair in client.hgetall(key).items() for part in pair)]
        case "set":
            return ["SADD", key, *sorted(client.smembers(key))]
        case "list":
            return ["RPUSH", key, *client.lrange(key, 0, -1)]
        case "zset":
            pairs = client.zrange(key, 0, -1, withscores=True, score_cast_func=str)
            return ["ZADD", key, *(part for member, score in pairs for part in (score, member))]
    raise TypeError(f"{key} is of a type that the frontier does not use")
