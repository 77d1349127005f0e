import pytest

from crawler.db.connection import open_database
from crawler.db.write.writer import Writer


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
