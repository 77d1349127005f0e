import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy import FormRequest, Request, Spider
from scrapy.http import JsonRequest

from crawler.engine.enqueue.fingerprints import fingerprint
from crawler.engine.enqueue.serialise import Unstorable, dump_request, load_request, with_ticket
from crawler.engine.keys import FLIGHT, MODIFIED_AT
from crawler.politeness.ticket import RobotsTicket, Ticket

URL = "https://shop.example/a?x=1"


class Shop(Spider):
    name = "shop"

    def parse_book(self, response):
        """A callback."""

    def __private(self, response):
        """A callback whose attribute is not its name."""


SPIDER = Shop()
callbacks = st.sampled_from([None, SPIDER.parse_book, SPIDER._Shop__private])
fields = st.dictionaries(st.text("abc", min_size=1), st.integers() | st.text(), max_size=3)
requests = st.builds(
    Request,
    st.text("aé /?&%", max_size=8).map(URL.__add__),
    callback=callbacks,
    errback=callbacks,
    method=st.sampled_from(["GET", "POST", "HEAD"]),
    headers=st.dictionaries(st.sampled_from(["Accept", "X-A"]), st.lists(st.binary(), max_size=2)),
    body=st.binary(),
    cookies=fields,
    meta=fields,
    cb_kwargs=fields,
    encoding=st.sampled_from(["utf-8", "latin-1"]),
    priority=st.integers(),
    dont_filter=st.booleans(),
    flags=st.lists(st.text(), max_size=2),
)


def assert_survives(request):
    loaded, ticket = load_request(dump_request(request, Ticket(hops=2), SPIDER), SPIDER)
    assert (type(loaded), ticket) == (type(request), Ticket(hops=2))
    for name in request.attributes:
        assert getattr(loaded, name) == getattr(request, name), name
    assert fingerprint(loaded) == fingerprint(request)


@given(requests)
def test_a_request_comes_back_as_it_was(request_):
    assert_survives(request_)


def test_subclasses_come_back_as_they_were():
    assert_survives(FormRequest(URL, formdata={"q": "odes"}))
    assert_survives(JsonRequest(URL, data={"q": "odes"}))


def test_defaults_and_the_state_of_one_attempt_are_left_out():
    request = Request(URL, meta={FLIGHT: object(), "download_latency": 1})
    assert json.loads(dump_request(request, None, SPIDER)) == {"url": URL}


def test_a_new_ticket_replaces_the_old():
    payload = dump_request(Request(URL), Ticket(hops=2), SPIDER)
    assert load_request(with_ticket(payload, Ticket(tries=1)), SPIDER)[1] == Ticket(tries=1)


def test_method_and_body_tell_requests_apart_and_a_fragment_does_not():
    variants = [{}, {"method": "POST"}, {"method": "POST", "body": "a"}, {"body": "a"}]
    assert len({fingerprint(Request(URL, **variant)) for variant in variants}) == 4
    assert fingerprint(Request(f"{URL}#top")) == fingerprint(Request(URL))


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"callback": lambda response: None}, "callback"),
        ({"errback": Shop().parse_book}, "errback"),
        ({"cb_kwargs": {"then": print}}, "cb_kwargs['then']"),
        ({"meta": {"proxy": "http://user:hunter2@proxy.example"}}, "meta['proxy']"),
        ({"headers": {"Proxy-Authorization": "hunter2"}}, "headers['Proxy-Authorization']"),
    ],
)
def test_what_cannot_be_queued_is_named(arguments, field):
    with pytest.raises(Unstorable) as raised:
        dump_request(Request(URL, **arguments), None, SPIDER)
    assert str(raised.value).startswith(field)
    assert "hunter2" not in str(raised.value)


class Site(Spider):
    name = "site"
    crawls_config = True


AS_RELEASED = json.dumps({"url": URL, "meta": {"modified_at": 5.0, "depth": 1}}).encode()


def test_the_site_spiders_bare_keys_get_their_prefix():
    assert load_request(AS_RELEASED, Site())[0].meta == {MODIFIED_AT: 5.0, "depth": 1}


def test_another_spiders_keys_are_its_own_whenever_they_were_queued():
    assert load_request(AS_RELEASED, SPIDER)[0].meta == {"modified_at": 5.0, "depth": 1}


def test_a_key_that_is_given_to_the_site_spider_now_stays_as_it_is_through_a_retry():
    meta = {"modified_at": "2026-01-01", MODIFIED_AT: 5.0}
    payload = with_ticket(dump_request(Request(URL, meta=meta), None, Site()), Ticket(tries=1))
    assert load_request(payload, Site())[0].meta == meta


def test_a_robots_ticket_is_stored_under_its_released_names():
    stored = {"robots_of": URL, "robots_domain": "shop.example", "robots_failures": 2, "hops": 1}
    payload = json.dumps({"url": URL, "ticket": stored}).encode()
    request, ticket = load_request(payload, SPIDER)
    assert ticket == RobotsTicket(origin=URL, domain="shop.example", server_errors=2, hops=1)
    assert stored.items() <= json.loads(dump_request(request, ticket, SPIDER))["ticket"].items()
