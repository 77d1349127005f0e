import io
from collections import Counter

import pytest
from rich.console import Console

from crawler.engine.display import table
from crawler.frontier.interface import Census
from crawler.monitoring.tally import Count
from crawler.politeness.gate import Gate

TALLIES = {
    "books.localhost": Counter({Count.FETCHED: 1_234_567, Count.DISALLOWED: 2}),
    "a-shop-with-a-long-name.example": Counter({Count.GONE: 1}),
}


def drawn(width):
    census = {domain: Census(Gate(), queued=5) for domain in TALLIES}
    Console(file=(out := io.StringIO()), width=width).print(table(TALLIES, census, 0, 9, width))
    return out.getvalue()


def test_no_name_or_number_is_cut_at_any_width():
    for width in range(40, 130):
        words = {word.rstrip(":,;") for word in drawn(width).split()}
        assert {*TALLIES, "1,234,567", "disallowed", "gone", "go"} <= words, width


@pytest.mark.parametrize(("width", "has_zeros"), [(80, False), (120, True)])
def test_columns_of_zeros_go_first(width, has_zeros):
    heading = drawn(width).splitlines()[0]
    assert heading.startswith("domain") and ("refused" in heading) == has_zeros
