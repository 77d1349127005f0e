import re

import pytest
import yaml

from crawler.spiders.site.traps import PAGES_TO_WARN, Traps
from crawler.urls import matches

SHOP = "https://shop.test"
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun"]


def crawl(path_of, count, leads_to=None, *, has_products=False):
    traps = Traps("shop.test")
    traps.note(f"{SHOP}/", 1, [f"{SHOP}/p/1"], has_products=False, is_listed=True)
    traps.note(f"{SHOP}/p/1", 2, [], has_products=True, is_listed=False)
    for n in range(count):
        links = [SHOP + path_of(n + 1), *([SHOP + leads_to(n)] if leads_to else [])]
        traps.note(SHOP + path_of(n), n + 2, links, has_products=has_products, is_listed=False)
    return traps


@pytest.mark.parametrize(
    ("path_of", "pattern"),
    [
        (lambda n: f"/events/{2027 + n // 12}-{n % 12 + 1:02}", r"^/events/\d+-\d+"),
        (lambda n: f"/events?month={n}", "[?&]month="),
        (lambda n: f"/c?filter%5B%5D={n}", "[?&]filter%5B%5D="),
        (lambda n: f"/what's-on/{n // 6}/{MONTHS[n % 6]}", "^/what's-on/."),
    ],
)
def test_the_pattern_to_deny_is_named_as_valid_config(path_of, pattern, caplog):
    traps = crawl(path_of, PAGES_TO_WARN + 20)
    [warning] = caplog.messages
    for advice in (warning, traps.advice()):
        assert yaml.safe_load(advice.partition(" set ")[2]) == {"deny": [pattern]}
    assert matches([re.compile(pattern)], SHOP + path_of(999))


def test_a_calendar_with_several_parameters_is_named_by_its_path():
    traps = crawl(lambda n: f"/events?month={n}", 20, lambda n: f"/events?day={n}")
    assert traps.advice().endswith(r"deny: ['^/events\?']")


def test_pages_of_a_list_or_of_products_are_no_trap(caplog):
    assert crawl(lambda n: f"/c?page={n}", 300, lambda n: f"/p/{n}").advice() is None
    assert crawl(lambda n: f"/item/{n}", 300, has_products=True).advice() is None
    assert caplog.messages == []
