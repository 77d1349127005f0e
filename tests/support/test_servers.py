"""Other tests prove nothing unless these servers behave as described."""

from contextlib import closing

import psycopg2
import pytest
import requests
from redis import Redis

from tests.support.loopback import free_port


def test_a_port_is_not_picked_again_before_its_server_starts():
    assert len({free_port() for _ in range(500)}) == 500


def test_postgres_keeps_its_data_over_a_restart(postgres):
    url = postgres.new_database()
    with closing(psycopg2.connect(url)) as connection, connection:
        connection.cursor().execute("CREATE TABLE kept AS SELECT 7")
    postgres.stop()
    with pytest.raises(psycopg2.OperationalError):
        psycopg2.connect(url)
    postgres.start()
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM kept")
        assert cursor.fetchall() == [(7,)]


def test_redis_restarts_with_its_data_or_empty(redis):
    Redis.from_url(redis.url).set("kept", "7")
    redis.stop()
    redis.start()
    assert Redis.from_url(redis.url).get("kept") == b"7"
    redis.restart_empty()
    assert Redis.from_url(redis.url).get("kept") is None


@pytest.mark.parametrize("tls", [False, True])
def test_a_site_sees_which_proxy_a_request_came_by(web, tinyproxy, tls):
    site, proxy = web.catalogue(1, tls=tls), tinyproxy("user", "secret")
    with requests.Session() as session:
        session.trust_env = False
        response = session.get(site.url("/1"), proxies={"all": proxy.url}, verify=str(web.ca_file))
    assert "Item 1" in response.text
    assert [(visit.path, visit.peer) for visit in site.visits] == [("/1", proxy.outgoing)]
