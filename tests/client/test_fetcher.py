import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime

import pytest

from crawler.cache.entry import cache_key
from crawler.cache.files import FileStorage
from crawler.client import Fetcher, FetchError, HaltError
from crawler.config.schema import DomainOptions
from crawler.errors import BadInput
from crawler.transport.interface import HttpRequest
from crawler.transport.requests_client import RequestsTransport
from tests.support.loopback import wait_until
from tests.support.replies import (
    HANG,
    HANG_UP,
    Reply,
    challenge,
    content,
    gzipped,
    in_turn,
    page,
    rate_limited,
    redirect,
    robots,
    slow,
    with_etag,
)


def warned(caplog):
    return "\n".join(r.getMessage() for r in caplog.records if r.levelno == logging.WARNING)


def test_defaults_keep_a_three_second_delay_and_a_cache(web, sleeps):
    site = web.site({"/": content("hello")})
    with Fetcher({"base_url": site.origin}, logging.getLogger("script")) as fetcher:
        assert [fetcher.fetch(site.url()), fetcher.fetch("/")] == ["hello"] * 2
    assert site.paths == ["/robots.txt", "/"]
    assert len(sleeps) == 1 and sleeps[0] > 2
    with pytest.raises(FetchError, match="closed"):
        fetcher.fetch("/")
    fetcher.close()


def test_a_mistake_in_the_config_is_named():
    with pytest.raises(BadInput, match="did you mean request_delay"):
        Fetcher({"request_dealy": 1})


def test_threads_and_fetchers_share_one_pace(web, fetcher_for):
    site = web.site(fallback=slow(page(), 0.01))
    fetchers = [fetcher_for(site, request_delay=0.03) for _ in range(2)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: fetchers[n % 2].fetch(f"/{n}"), range(6)))
    assert len(site.page_paths) == 6
    assert min(site.gaps) >= 0.029


def test_crawl_delay_is_kept(web, fetcher_for, sleeps):
    site = web.site({"/robots.txt": robots("Crawl-delay: 100"), "/": page()})
    fetcher_for(site).fetch("/")
    assert sum(sleeps) > 90


def test_robots_txt_is_obeyed_also_on_redirects(web, fetcher_for, caplog):
    other = web.site({"/robots.txt": robots("Disallow: /private"), "/open": content("open")})
    site = web.site({"/a": redirect(other.url("/private")), "/b": redirect(other.url("/open"))})
    fetcher = fetcher_for(site)
    assert fetcher.fetch("/b") == "open"
    for url in ("/a", other.url("/private")):
        with pytest.raises(FetchError, match="disallowed"):
            fetcher.fetch(url)
    assert other.paths == ["/robots.txt", "/open"]
    assert "disallowed" in warned(caplog)


def test_robots_txt_is_cached_and_a_refusal_logged(web, fetcher_for, caplog):
    site = web.site({"/robots.txt": robots("Disallow: /private")})
    fetcher = fetcher_for(site)
    assert "Disallow: /private" in fetcher.get_robots_txt()
    assert fetcher.is_allowed("/open") and not warned(caplog)
    assert not fetcher.is_allowed("/private") and "/private" in warned(caplog)
    assert site.paths == ["/robots.txt"]


@pytest.mark.parametrize("reply", [Reply(500), HANG_UP], ids=["500", "hangs up"])
def test_an_unreachable_robots_txt_stops_everything(web, fetcher_for, reply):
    site = web.site({"/robots.txt": reply, "/": content("hello")})
    fetcher = fetcher_for(site, max_retries=1)
    with pytest.raises(FetchError):
        fetcher.get_robots_txt()
    assert len(site.visits) == 2
    with pytest.raises(FetchError):
        fetcher.fetch("/")
    assert not fetcher.is_allowed("/") and not site.page_paths
    assert fetcher_for(site, robots_unreachable="allow").fetch("/") == "hello"


def test_cache_switches_stats_and_clearing(web, fetcher_for):
    site = web.site({"/": in_turn(*map(content, "abcde"))})
    fetcher = fetcher_for(site)
    empty = {"total_cached": 0, "total_size_mb": 0, "oldest_entry": None}
    assert fetcher.fetch("/", use_cache=False) == "a"
    assert fetcher.get_cache_stats() == empty
    assert fetcher.fetch("/") == "b"
    assert [fetcher.fetch("/", use_cache=False), fetcher.fetch("/")] == ["c", "b"]
    assert [fetcher.fetch("/", refresh=True), fetcher.fetch("/")] == ["d", "d"]
    stats = fetcher.get_cache_stats()
    assert stats["total_cached"] == 1 and stats["total_size_mb"] > 0
    assert isinstance(stats["oldest_entry"], datetime)
    fetcher.clear_cache()
    assert fetcher.get_cache_stats() == empty
    assert fetcher.fetch("/") == "e"


def test_a_stale_page_is_revalidated_and_decoded(web, fetcher_for):
    reply = gzipped(content("café".encode("latin-1") * 9000, "text/html; charset=iso-8859-1"))
    site = web.site({"/": with_etag(reply, '"1"')})
    fetcher = fetcher_for(site, cache_ttl=0)
    assert fetcher.fetch("/") == fetcher.fetch("/") == "café" * 9000
    assert [visit.status for visit in site.visits_to("/")] == [200, 304]


def test_a_page_asked_for_with_cookies_is_stored_as_personal(web, fetcher_for, project):
    site = web.site({"/in": redirect("/me", headers={"Set-Cookie": "id=1"}), "/me": page()})
    fetcher_for(site).fetch("/in")
    assert site.visits[-1].headers["Cookie"] == "id=1"
    assert FileStorage(project.state_dir / "cache", 2**20).get(cache_key(site.url("/me"))).personal


@pytest.mark.slow
def test_the_crawl_and_the_fetcher_share_cache_and_log(web, fetcher_for, project, caplog):
    site = web.catalogue(1)
    fetcher = fetcher_for(site)
    fetcher.fetch("/")
    own = project.log_lines()
    assert [line["url"] for line in own] == [site.url("/robots.txt"), site.url()]
    assert [json.loads(message) for message in caplog.messages] == own
    project.configure([site])
    project.crawl()
    assert project.log_lines()[-1].keys() == own[-1].keys()
    assert "Item 1" in fetcher.fetch("/1")
    assert project.log_lines()[-1]["cache"] == "hit"
    assert site.page_paths == ["/", "/1"]


def test_timeouts_are_retried_after_1_2_and_4_seconds(web, sleeps):
    site = web.site({"/": HANG})
    config = {"base_url": site.origin, "request_delay": 0, "request_jitter": 0, "timeout": 0.2}
    with Fetcher(config) as fetcher, pytest.raises(FetchError, match="timed out") as raised:
        fetcher.fetch("/")
    assert not isinstance(raised.value, HaltError)
    wait_until(lambda: len(site.page_paths) >= 4, "the site to note the last try")
    assert sleeps[-3:] == [1, 2, 4] and len(site.page_paths) == 4


def test_a_dripping_body_times_out():
    done = threading.Event()

    def drip(listener):
        with listener.accept()[0] as connection, suppress(OSError):
            connection.recv(4096)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n")
            for _ in range(500):
                connection.sendall(b"x")
                if done.wait(0.02):
                    return "cut short"
            return "sent it all"
        return "cut short"

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(drip, listener)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        transfer = RequestsTransport(time.time).send(
            HttpRequest(url, [], None, DomainOptions(timeout=0.2))
        )
        done.set()
    assert transfer.failure.reason == "timed out" and outcome.result() == "cut short"


def test_the_third_server_error_in_a_row_halts(web, fetcher_for, sleeps):
    site = web.site({"/flaky": in_turn(Reply(500), Reply(503), content("ok")), "/": Reply(500)})
    fetcher = fetcher_for(site, retry_backoff_base=1)
    assert fetcher.fetch("/flaky") == "ok"
    with pytest.raises(HaltError):
        fetcher.fetch("/")
    assert sleeps == [1, 2, 1, 2] and len(site.visits_to("/")) == 3


def test_server_errors_count_across_urls_but_not_domains(web, fetcher_for):
    site, other = (web.site({"/robots.txt": robots()}, fallback=Reply(502)) for _ in range(2))
    fetcher, raised = fetcher_for(site, max_retries=0), []
    for url in ("/1", "/2", other.url(), "/3"):
        with pytest.raises(FetchError) as error:
            fetcher.fetch(url)
        raised.append(error.type)
    assert raised == [FetchError, FetchError, FetchError, HaltError]


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_honoured(web, fetcher_for, sleeps, status):
    site = web.site({"/": in_turn(rate_limited(100, status), content("ok"))})
    assert fetcher_for(site).fetch("/") == "ok"
    assert sum(sleeps) > 90


@pytest.mark.parametrize(("retry_after", "tries"), [(1, 4), (86400, 1)])
def test_rate_limits_are_not_waited_out_for_ever(web, fetcher_for, sleeps, retry_after, tries):
    site = web.site({"/": rate_limited(retry_after)})
    with pytest.raises(FetchError):
        fetcher_for(site).fetch("/")
    assert len(site.page_paths) == tries


@pytest.mark.parametrize(
    "reply",
    [Reply(403), Reply(404), challenge(200), challenge(503), content("x" * 9000)],
    ids=["403", "404", "challenge 200", "challenge 503", "too large"],
)
def test_what_fails_at_once_with_a_warning(web, fetcher_for, caplog, reply):
    site = web.site({"/": reply})
    fetcher = fetcher_for(site, max_body_size=1000)
    with pytest.raises(FetchError) as raised:
        fetcher.fetch("/")
    assert raised.value.status == reply.status and site.url() in warned(caplog)
    assert site.page_paths == ["/"] and not fetcher.get_cache_stats()["total_cached"]


def test_redirect_loops_and_bad_urls_are_fetch_errors(web, fetcher_for):
    fetcher = fetcher_for(web.site({"/": redirect("/")}))
    with pytest.raises(FetchError, match="redirects more than"):
        fetcher.fetch("/")
    for url in ("mailto:a@example.test", "http://["):
        with pytest.raises(FetchError, match="cannot be fetched"):
            fetcher.fetch(url)


@pytest.mark.slow
def test_an_operators_pause_stops_a_fetcher_that_has_the_database(web, fetcher_for, project):
    site = web.catalogue(1)
    project.configure([site])
    fetcher = fetcher_for(site, state_dir=str(project.state_dir), robots_unreachable="allow")
    project.run("pause", site.host)
    with pytest.raises(HaltError, match="paused"):
        fetcher.fetch("/1")
    assert site.paths == []

    project.run("resume", site.host)
    assert "Item 1" in fetcher.fetch("/1")
    assert site.paths == ["/robots.txt", "/1"]


def test_a_cached_page_that_blocked_if_names_is_asked_for_again(web, sleeps):
    site = web.site({"/": in_turn(page("Too fast"), page("Lamps"))})
    with Fetcher({"base_url": site.url()}) as fetcher:
        assert "Too fast" in fetcher.fetch("/")
    domains = {site.host: {"blocked_if": {"text": "Too fast"}}}
    with Fetcher({"base_url": site.url(), "domains": domains}) as fetcher:
        assert "Lamps" in fetcher.fetch("/")


def test_a_domains_own_cookies_go_beside_the_sites_and_to_no_other_domain(web, fetcher_for):
    other = web.site({"/": page()})
    given = {"Set-Cookie": ["id=1", "country=US"]}
    site = web.site({"/in": redirect("/out", headers=given), "/out": redirect(other.url())})
    own = {"headers": {"X-Key": "k"}, "cookies": {"country": "DE"}}
    fetcher_for(site, domains={site.host: own}).fetch("/in")
    sent = [(v.headers["X-Key"], v.headers["Cookie"]) for v in (site.visits[-1], *other.visits)]
    assert sent == [("k", "country=DE; id=1"), (None, None), (None, None)]
