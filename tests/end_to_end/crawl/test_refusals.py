from email.utils import formatdate

import pytest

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
)

CHALLENGES = {
    "as_403": challenge(403),
    "as_200": challenge(200),
    "compressed": gzipped(challenge(200)),
    "by_header": page("Wait", headers={"cf-mitigated": "challenge"}),
    "refreshing": content(
        challenge().body.replace(b"<head>", b'<head><meta http-equiv="refresh" content="0;url=/x">')
    ),
}
ERRORS = {
    "error": Reply(500),
    "unavailable": Reply(503),
    "cut": HANG_UP,
    "silent": HANG,
    "truncated": content("<title>Half", headers={"Content-Length": 999, "Connection": "close"}),
}


def come_back_in_two_seconds(visit):
    return rate_limited(formatdate(visit.at + 2, usegmt=True))


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    def at_first(*replies, size=2, **settings):
        return shared_web.catalogue(size, {"/1": in_turn(*replies, page("At last"))}), settings

    article = page("On captchas", text="A captcha asks you to tell people from programs. " * 60)
    return crawl_together(
        seconds=at_first(rate_limited(1)),
        with_503=at_first(rate_limited(1, 503)),
        date=at_first(come_back_in_two_seconds),
        unstated=at_first(Reply(429), challenge_backoff=0.5),
        twice=at_first(challenge(), challenge(), size=1, challenge_backoff=0.4, max_retries=0),
        article=shared_web.site({"/": article}),
        flaky=at_first(*[Reply(500)] * 3, retry_backoff_base=0.2),
        **{name: at_first(it, challenge_backoff=0.5) for name, it in CHALLENGES.items()},
        **{name: at_first(it, timeout=2) for name, it in ERRORS.items()},
    )


def pause_after_first_try(site):
    return site.gaps[site.paths.index("/1")]


@pytest.mark.parametrize(
    ("name", "pause"), [("seconds", 1), ("with_503", 1), ("date", 0.9), ("unstated", 0.5)]
)
def test_a_rate_limit_pauses_the_whole_domain(crawl, name, pause):
    site = getattr(crawl, name)
    assert pause_after_first_try(site) >= pause
    assert crawl.verdicts(site, "/1") == ["rate_limited", "ok"]


@pytest.mark.parametrize("name", CHALLENGES)
def test_a_challenge_pauses_the_domain_and_is_never_content(crawl, name):
    site = getattr(crawl, name)
    assert pause_after_first_try(site) >= 0.5
    assert crawl.verdicts(site, "/1") == ["challenge", "ok"]
    assert crawl.pages(site)["/1"]["title"] == "At last"
    assert set(site.page_paths) == {"/", "/1", "/2"}


def test_the_pause_doubles_and_refusals_use_up_no_retries(crawl):
    assert crawl.verdicts(crawl.twice, "/1") == ["challenge", "challenge", "ok"]
    assert crawl.twice.gaps[-2] >= 0.4
    assert crawl.twice.gaps[-1] >= 0.8


def test_a_page_about_captchas_is_content(crawl):
    assert crawl.verdicts(crawl.article, "/") == ["ok"]


@pytest.mark.parametrize("name", ERRORS)
def test_a_server_error_is_retried_and_every_try_is_on_record(crawl, name):
    site = getattr(crawl, name)
    assert crawl.verdicts(site, "/1") == ["server_error", "ok"]
    assert len(site.visits_to("/1")) == 2
    assert crawl.pages(site)["/1"]["title"] == "At last"


def test_retries_wait_twice_as_long_each_time(crawl):
    first, second, third, fourth = crawl.flaky.visits_to("/1")
    assert second.at - first.answered_at >= 0.2
    assert third.at - second.answered_at >= 0.4
    assert fourth.at - third.answered_at >= 0.8
    assert [row["try"] for row in crawl.attempts(crawl.flaky, "/1")] == [1, 2, 3, 4]
