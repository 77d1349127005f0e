from dataclasses import replace

import pytest
from rich.console import Console

from crawler.demo.shops import CHALLENGE_TITLE, LoggedRequest, Shop
from crawler.demo.tour import report
from crawler.errors import TreadlightError

HOME = {"url": "http://shop.test/", "domain": "shop.test", "title": "Home"}
POLITE = [
    LoggedRequest(0, "/robots.txt", "own", 200),
    LoggedRequest(1, "/", "own", 403),
    LoggedRequest(3, "/", "own", 200),
]


def judge(visits, pages):
    shop = Shop("shop.test", {}, ("own",), crawl_delay=0.5, disallowed=("/cart",), visits=visits)
    report(Console(), [shop], pages)


def test_a_polite_visit_keeps_every_promise(capsys):
    judge(POLITE, [HOME])
    assert "1.00 / 0.50 s" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("visits", "pages", "broken"),
    [
        ([*POLITE, LoggedRequest(3.4, "/", "own", 304)], [HOME], "smallest gap"),
        ([*POLITE, LoggedRequest(9, "/", "other", 304)], [HOME], "own pool"),
        ([*POLITE, LoggedRequest(9, "/cart", "own", 200)], [HOME], "disallowed"),
        ([*POLITE[:2], replace(POLITE[2], at=1.6)], [HOME], "challenge pause"),
        (POLITE, [HOME | {"title": CHALLENGE_TITLE}], "challenges served"),
        (POLITE, [], "pages stored"),
    ],
)
def test_a_broken_promise_fails_the_demo(visits, pages, broken):
    with pytest.raises(TreadlightError, match=broken):
        judge(visits, pages)
