import pickle
from dataclasses import replace

import pytest

from crawler.cache.policy import new_entry
from crawler.config.schema import DomainOptions
from crawler.fetching.content import read_page, read_reply
from crawler.transport.interface import Reply
from tests.support.replies import challenge, page

URL, OPTIONS = "http://shop.test/", DomainOptions()
TEA = page("Tea", ["/pot"]).body


def reply(body, status=200):
    return Reply(status, [(b"Content-Type", b"text/html")], body)


def test_what_goes_in_and_what_comes_out_can_cross_to_another_process():
    arguments = pickle.loads(pickle.dumps((URL, reply(TEA), OPTIONS)))
    content = pickle.loads(pickle.dumps(read_reply(*arguments, as_page=True)))
    assert (content.page.reading.title, content.page.reading.hrefs) == ("Tea", ["/pot"])


def test_a_challenge_is_kept_as_it_came_and_never_read_as_a_page():
    content = read_reply(URL, reply(challenge().body), OPTIONS, as_page=True)
    assert content.challenge and content.page is None
    assert content.challenge_html == challenge().body.decode()


@pytest.mark.parametrize("other", [reply(TEA, 404), reply(b"\x89PNG\r\n\x1a\n" + bytes(99)), None])
def test_only_text_that_came_with_a_2xx_is_a_page(other):
    assert read_reply(URL, other, OPTIONS, as_page=True).page is None


def test_the_caches_reading_serves_the_same_body_and_no_other(monkeypatch):
    first = read_page(URL, TEA, "text/html", OPTIONS)
    cached = replace(new_entry(URL, 200, [], TEA, 0), reading=first.packed)
    changed = read_reply(URL, reply(page("Coffee").body), OPTIONS, cached, as_page=True)
    assert changed.page.reading.title == "Coffee"
    monkeypatch.delattr("crawler.extraction.reading.Reading.of")
    assert read_reply(URL, reply(TEA), OPTIONS, cached, as_page=True).page == first
