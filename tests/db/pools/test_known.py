import pytest

from crawler.client import Fetcher
from crawler.config.load import config_from
from crawler.db.copying.backup import back_up
from crawler.db.pools import manage
from crawler.db.pools.known import accept_database, open_for_requests
from crawler.db.pools.store import import_proxies
from crawler.errors import BadInput
from crawler.monitoring.request_log import LogLine
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_POOL
from tests.db.samples import DOMAIN, NOON, attempt, pool


@pytest.fixture
def database_url(tmp_path):
    return f"sqlite:///{tmp_path / 'treadlight.db'}"


@pytest.fixture
def config(tmp_path):
    """`config(name)` has the folder's own database, or another."""
    return lambda name="treadlight": config_from(
        {"state_dir": tmp_path, "database_url": f"sqlite:///{tmp_path / name}.db"}
    )


def start(config):
    open_for_requests(config).dispose()


def test_another_database_must_have_every_pool(engine, config, opened, tmp_path):
    import_proxies(engine, [Proxy("gw.test", 1)], [DOMAIN, DEFAULT_POOL])
    start(config())
    with pytest.raises(BadInput, match=r"default pool and 1 more .*typo.db does not exist"):
        Fetcher({"state_dir": tmp_path, "database_url": config("typo").database})
    assert not (tmp_path / "typo.db").exists()
    other = opened(config("other").database)
    import_proxies(other, [Proxy("gw.test", 1)], [DEFAULT_POOL])
    with pytest.raises(BadInput, match=f"pool of {DOMAIN} from"):
        start(config("other"))
    pool(other)
    start(config("other"))


def test_a_pool_may_be_dropped_but_not_lost_with_an_old_backup(engine, config, opened, tmp_path):
    back_up(tmp_path / "treadlight.db", tmp_path / "old.db")
    pool(engine)
    start(config())
    with pytest.raises(BadInput, match="db accept"):
        start(config("old"))
    manage.go_direct(engine, [DOMAIN])
    start(config())
    start(config("old"))


def test_a_folder_with_no_note_is_known_by_its_database(engine, config, opened):
    pool(engine)
    other = opened(config("other").database)
    with pytest.raises(BadInput, match=DOMAIN):
        start(config("other"))
    assert accept_database(config("other"), other) == [DOMAIN]
    start(config("other"))


def test_or_by_its_log_until_the_database_has_been_crawled_with(engine, write, config):
    sent = [("now-direct.example", "http://gw:1"), ("now-direct.example", None), (DOMAIN, "gw:1")]
    lines = [LogLine(NOON, "http://a/", domain, "ok", proxy=via, ms=1) for domain, via in sent]
    config().request_log.parent.mkdir()
    config().request_log.write_text("\n".join(["half a line", *map(str, lines)]))
    with pytest.raises(BadInput, match=f"knows the pool of {DOMAIN}, but"):
        start(config())
    write(attempt())
    start(config())
