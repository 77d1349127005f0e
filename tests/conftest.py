import gc
import os
from contextlib import ExitStack, closing

import pytest
from alembic import command
from hypothesis import HealthCheck, settings

from crawler.db.connection import open_database
from crawler.db.write.writer import Writer
from tests.support.migrated import real_upgrade
from tests.support.nginx import Nginx
from tests.support.paths import ROOT
from tests.support.project import Project
from tests.support.real_proxies import Microsocks, Tinyproxy
from tests.support.stores import Postgres, Redis
from tests.support.web import Web

gc.set_threshold(50_000, 20, 50)  # With Python's own, collecting is a tenth of the work.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that run the command line or need a server program."""
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        needs = {*item.fixturenames, *(each for each in parameters if isinstance(each, str))}
        folder = item.path.relative_to(ROOT / "tests").parts[0]
        if folder in ("end_to_end", "commands") or needs & {
            "postgres",
            "redis",
            "tinyproxy",
            "microsocks",
            "nginx",
            "render",
            "own_render",
        }:
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # All that is loaded by now stays, so collections need not walk it.


def _fail_if_skipped_in_ci(report):
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped under CI=true. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


@pytest.fixture
def close_later():
    """Closes what it is given when the test ends, and returns it."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture(scope="session")
def postgres():
    """One server per test process: `.new_database()`, `.stop()`, `.start()`."""
    with closing(Postgres()) as server:
        yield server.start()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind. Beside `engine`, it may have its tables already."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    postgres = request.getfixturevalue("postgres")
    return postgres.scratch_database(migrated="engine" in request.fixturenames)


@pytest.fixture
def real_migrations(monkeypatch):
    """An empty SQLite database is migrated step by step, not copied from one that was."""
    monkeypatch.setattr(command, "upgrade", real_upgrade)


@pytest.fixture
def opened():
    """`opened(url)` is an engine that is disposed of when the test ends."""
    engines = []

    def open_and_keep(url):
        engines.append(open_database(url))
        return engines[-1]

    yield open_and_keep
    for engine in engines:
        engine.dispose()


@pytest.fixture
def engine(opened, database_url):
    return opened(database_url)


@pytest.fixture
def write(engine):
    """Stores its arguments as one batch, and returns the closed writer."""

    def write_batch(*records):
        writer = Writer(engine, max_wait=30)
        writer.submit(records)
        writer.close()
        assert writer.error is None
        return writer

    return write_batch


@pytest.fixture
def redis(close_later):
    """An empty server: `.url`, `.stop()`, `.start()` with its data, `.restart_empty()`."""
    return close_later(Redis()).start()


@pytest.fixture
def tinyproxy(close_later):
    """`tinyproxy(username=None, password=None)` starts an HTTP proxy."""
    return lambda *args, **kwargs: close_later(Tinyproxy(*args, **kwargs)).start()


@pytest.fixture
def microsocks(close_later):
    """`microsocks(username=None, password=None)` starts a SOCKS5 proxy."""
    return lambda *args, **kwargs: close_later(Microsocks(*args, **kwargs)).start()


@pytest.fixture
def nginx(close_later, web):
    """A site that offers HTTP/2, under `web`'s authority: `.url()`, `.requests()`."""
    return close_later(Nginx(web)).start()


@pytest.fixture
def web(close_later, tmp_path_factory):
    """Scripted sites and broken proxies: `.site()`, `.catalogue()`, `.broken_proxy()`."""
    return close_later(Web(tmp_path_factory.mktemp("web")))


@pytest.fixture
def project(close_later, tmp_path):
    """An empty working folder: `.configure()`, `.crawl()`, `.run()`, `.start()`, `.export()`."""
    return close_later(Project(tmp_path))


@pytest.fixture(scope="module")
def shared_web(tmp_path_factory):
    with closing(Web(tmp_path_factory.mktemp("web"))) as web:
        yield web


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    with closing(Project(tmp_path_factory.mktemp("shared"))) as project:
        yield project
