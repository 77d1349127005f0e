from dataclasses import replace

import pytest

from crawler.fetching.conclude import judge
from crawler.fetching.robots_steps import first_step, next_step
from crawler.politeness.gateways import Via
from crawler.politeness.ticket import SubrequestTicket
from crawler.robots.rules import Doubt, Rules
from crawler.transport.interface import Reply, Transfer

FIRST = first_step("http://shop.test", "shop.test")
NOTHING = b"User-agent: *\nDisallow: /"


def after(asked, status, location=None, challenge=None, previous=None):
    headers = [(b"Location", location.encode())] if location else []
    transfer = Transfer(0, ended_at=5, reply=Reply(status, headers, NOTHING))
    return next_step(asked, transfer, judge(transfer, challenge, Via.OPEN), previous=previous)


def test_a_2xx_holds_the_rules():
    assert after(FIRST, 200) == Rules(NOTHING.decode(), 5)


@pytest.mark.parametrize(("status", "location"), [(302, None), (302, "ftp://a.test/")])
def test_a_redirect_to_nowhere_means_that_there_are_none(status, location):
    assert after(FIRST, status, location) == Rules("", 5)


@pytest.mark.parametrize(
    ("status", "challenge"), [(500, None), (429, None), (407, None), (200, "x")]
)
def test_an_error_or_a_refusal_is_no_answer(status, challenge):
    assert after(FIRST, status, challenge=challenge) is None


def test_a_4xx_is_provisional_and_replaces_good_rules_only_after_a_page_has_come():
    assert after(FIRST, 404) == Rules("", 5, doubt=Doubt(404, None))
    held = after(FIRST, 403, previous=after(FIRST, 200))
    assert (
        after(FIRST, 403, previous=held)
        == held
        == Rules(NOTHING.decode(), 5, doubt=Doubt(403, None))
    )
    proven = replace(held, doubt=Doubt(403, None, page_came=True))
    assert after(FIRST, 403, previous=proven).text == ""
    absent = after(FIRST, 404, previous=held)
    assert absent.text == held.text and after(FIRST, 404, previous=absent).text == ""


def test_five_redirects_are_followed_for_the_origin_that_asked():
    step = FIRST
    for number in range(5):
        step = after(step, 301, f"http://cdn.test/{number}")
        assert (step.url, step.ticket.origin) == (f"http://cdn.test/{number}", "http://shop.test")
    assert after(step, 301, "/again") == Rules("", 5)


def test_one_that_a_page_needs_goes_its_way_and_to_no_private_address():
    asker = SubrequestTicket(page_host="shop.test", keep_proxy=7)
    first = first_step("http://cdn.test", "cdn.test", asker)
    assert (first.ticket.home("cdn.test"), first.ticket.keep_proxy) == ("shop.test", 7)
    assert after(first, 302, "http://www.cdn.test/robots.txt").ticket.page_host == "shop.test"
    assert after(first, 302, "http://127.0.0.9/admin") == Rules("", 5)
