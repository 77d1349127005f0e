import pytest

from crawler.config.watchlist import read_watchlist
from crawler.errors import BadInput


@pytest.fixture
def read(tmp_path):
    """Reads lines as a CSV file. `@` stands for a shop's origin."""

    def read_lines(*lines, encoding="utf-8", name="list.csv"):
        text = "\r\n".join(lines).replace("@/", "https://shop.example/")
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_watchlist(tmp_path / name)

    return read_lines


@pytest.fixture
def refusal(read):
    def message(*lines, **options):
        with pytest.raises(BadInput) as error:
            read(*lines, **options)
        return str(error.value)

    return message
