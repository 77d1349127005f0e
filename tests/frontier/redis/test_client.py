import re
from contextlib import closing

import pytest
from scrapy.settings import BaseSettings

from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.redis.client import open_client
from crawler.frontier.redis.server import Server
from tests.support.loopback import free_port
from tests.support.replication import Certificates, Guarded, Sentinel, sentinel_url


def risks_at(url):
    with closing(Server(open_client(url, BaseSettings()))) as server:
        return server.inspect()


def failure_at(url):
    with pytest.raises(ServiceUnavailable) as raised:
        risks_at(url)
    assert "s3cret" not in str(raised.value)
    return str(raised.value)


def test_tls_is_verified_and_may_use_a_private_ca(close_later, tmp_path):
    certificates = Certificates(tmp_path)
    redis = close_later(Guarded(certificates)).start()
    sentinel = close_later(Sentinel(redis.tls_port, certificates)).start()
    direct = redis.url.replace("redis:", "rediss:").replace(f":{redis.port}", f":{redis.tls_port}")

    for url in (f"{direct}?", sentinel_url(sentinel.tls_port, scheme="rediss") + "&"):
        trusting = f"{url}ssl_ca_certs={certificates.ca}"
        assert risks_at(trusting) == []
        assert re.search("certificate verify failed.*ssl_ca_certs=FILE", failure_at(url))
        assert "mismatch" in failure_at(trusting.replace("127.0.0.1", "localhost"))
        with pytest.raises(BadInput, match=r"cannot read .*ca\.pem\.gone"):
            risks_at(f"{trusting}.gone")


def test_a_failure_through_sentinel_names_its_cause_and_no_password(close_later):
    redis = close_later(Guarded()).start()
    url = sentinel_url(close_later(Sentinel(redis.port)).start().port)

    assert risks_at(url) == []
    assert "No such master" in failure_at(url.replace("/crawl/", "/other/"))
    assert "invalid username-password" in failure_at(f"{url}x")
    assert re.search("invalid user.*check the user", failure_at(url.replace("redis@", "x@")))
    assert "refused" in failure_at(sentinel_url(free_port()))


def test_the_setting_may_name_sentinels_too():
    settings = BaseSettings({"REDIS_URL": "redis+sentinel://me:a%2Fb@127.0.0.1,[::1]:7/crawl/3"})
    client = open_client(None, settings)
    options = client.connection_pool.connection_kwargs

    assert Server(client).address == "crawl via 127.0.0.1:26379,::1:7"
    assert (options["username"], options["password"], options["db"]) == ("me", "a/b", 3)


def test_a_server_that_refuses_writes_is_found_without_writing(redis, close_later):
    server = close_later(Server(open_client(redis.url, BaseSettings())))
    for setting, said in [
        ("maxmemory", "raise its `maxmemory`"),
        ("min-replicas-to-write", "NOREPL"),
    ]:
        redis.ask("CONFIG", "SET", setting, 1)
        with pytest.raises(ServiceUnavailable, match=f"takes no writes.*{said}"):
            server.require_writes()
        redis.ask("CONFIG", "SET", setting, 0)
    server.require_writes()
    assert not redis.ask("DBSIZE")


def test_a_replica_is_a_risk(redis):
    redis.ask("REPLICAOF", "127.0.0.1", free_port())
    assert "is a replica" in risks_at(redis.url)[0]


@pytest.mark.parametrize(
    "url",
    [
        "redis://:s3cret@127.0.0.1?colour=red",
        "redis://:s3cret@127.0.0.1?ssl_ca_certs=ca.pem",
        "redis://:12/s3cret@127.0.0.1",
        "rediss://:s3cret@127.0.0.1?ssl_cert_reqs=maybe",
        "redis+sentinel://:s3cret@127.0.0.1",
        "redis+sentinel://:s3cret@/crawl",
        "redis+sentinel://:s3cret@127.0.0.1:port/crawl",
        "redis+sentinel://:s3cret@127.0.0.1/crawl/first",
        "redis+sentinel://:s3cret#1@127.0.0.1/crawl",
        "redis+sentinel://me:12/s3cret@127.0.0.1/crawl",
        "redis+sentinel://127.0.0.1/crawl?sentinel_pasword=s3cret",
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(BadInput, match="redis_url is not valid") as raised:
        open_client(url, BaseSettings())
    assert "s3cret" not in str(raised.value)
