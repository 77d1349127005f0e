import pytest

from crawler.db.pools.manage import delete_proxies
from crawler.db.pools.passwords import KEY_VARIABLE
from crawler.db.pools.store import import_proxies
from crawler.errors import BadInput
from proxies.proxy import Proxy
from tests.db.samples import DOMAIN, load_pools, rows, run_sql

PROXY = Proxy("gateway.example", 1, "http", "me", "hunter2-é")


def test_a_key_encrypts_and_a_second_import_changes_nothing(engine, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "right")
    import_proxies(engine, [PROXY], [DOMAIN])
    stored = rows(engine, "proxies")
    import_proxies(engine, [PROXY], [DOMAIN])
    assert rows(engine, "proxies") == stored
    assert "hunter2" not in str(stored)
    assert load_pools(engine)[DOMAIN][0].proxy == PROXY


def test_a_new_key_leaves_no_plain_text(engine, opened, database_url, monkeypatch, tmp_path):
    import_proxies(engine, [PROXY], [DOMAIN])
    monkeypatch.setenv(KEY_VARIABLE, "right")
    assert load_pools(opened(database_url))[DOMAIN][0].proxy == PROXY
    assert "hunter2" not in str(rows(engine, "proxies"))
    assert not [file for file in tmp_path.iterdir() if b"hunter2" in file.read_bytes()]


@pytest.mark.parametrize("key", ["", "wrong"])
def test_without_the_key_proxies_can_only_be_replaced(engine, monkeypatch, key):
    monkeypatch.setenv(KEY_VARIABLE, "right")
    import_proxies(engine, [PROXY], [DOMAIN])
    monkeypatch.setenv(KEY_VARIABLE, key)
    with pytest.raises(BadInput, match=KEY_VARIABLE):
        load_pools(engine)
    with pytest.raises(BadInput, match=KEY_VARIABLE):
        import_proxies(engine, [PROXY], [DOMAIN])
    delete_proxies(engine, None)
    assert load_pools(engine) == {DOMAIN: []}


def test_a_wrong_key_encrypts_nothing(engine, opened, database_url, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, "right")
    import_proxies(engine, [PROXY], [DOMAIN])
    run_sql(
        engine, "INSERT INTO proxies (proxy_url, proxy_port, proxy_password) VALUES ('a',1,'b')"
    )
    monkeypatch.setenv(KEY_VARIABLE, "wrong")
    with pytest.raises(BadInput, match=KEY_VARIABLE):
        opened(database_url)
    assert rows(engine, "proxies")[-1].proxy_password == "b"
