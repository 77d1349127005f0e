from datetime import datetime, timedelta

import pytest

from tests.support.outcome import Outcome
from tests.support.project import QUICK
from tests.support.replies import Reply, in_turn, page, redirect, robots, slow


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    outside = shared_web.catalogue(1)
    spellings = ["/1", "/1#top", "/a/../1", "/2?a=1&b=2", "/2?b=2&a=1"]
    others = ["/moved", "/missing", "/members", "/away", outside.url("/1"), "mailto:a@b.test"]
    shop = {
        "/": page("Home", spellings + others, text="Welcome in."),
        "/1": page("One", ["/", "/deep"]),
        "/2?a=1&b=2": page("Two"),
        "/deep": page("Deep"),
        "/moved": redirect("/new", 301),
        "/new": page("New"),
        "/members": Reply(403),
        "/away": redirect(outside.url()),
    }
    sets_cookie = in_turn(redirect("/1", headers={"Set-Cookie": "seen=1"}), page("With cookie"))
    slow_items = {f"/{number}": slow(page(), 0.3) for number in range(1, 10)}
    outcome = crawl_together(
        shop=shared_web.site(shop),
        cookie=shared_web.catalogue(1, {"/1": sets_cookie}),
        paced=(shared_web.catalogue(4, {"/2": slow(page(), 0.3)}), {"request_delay": 0.2}),
        jittered=(shared_web.catalogue(4), {"request_delay": 0.1, "request_jitter": 0.2}),
        parallel=(shared_web.catalogue(9, slow_items), {"concurrency": 3}),
    )
    outcome.outside = outside
    return outcome


def test_every_page_is_asked_for_once_and_stored(crawl):
    pages = {"/", "/1", "/2?a=1&b=2", "/deep", "/new"}
    answers = {"/moved", "/missing", "/members", "/away"}
    assert sorted(crawl.shop.page_paths) == sorted(pages | answers)
    assert crawl.pages(crawl.shop).keys() == pages


def test_a_page_row_says_what_was_seen_and_when(crawl):
    home = crawl.pages(crawl.shop)["/"]
    assert (home["domain"], home["status"], home["title"]) == (crawl.shop.host, 200, "Home")
    assert "Welcome in." in home["text"]
    assert home["content_hash"]
    assert datetime.fromisoformat(home["fetched_at"]).utcoffset() == timedelta(0)


def test_the_attempts_are_what_the_site_saw(crawl):
    recorded = [(row["url"], row["status"], row["proxy"]) for row in crawl.attempts(crawl.shop)]
    seen = [(crawl.shop.url(visit.path), visit.status, None) for visit in crawl.shop.visits]
    assert recorded == seen
    verdicts = [
        crawl.verdicts(crawl.shop, path) for path in ("/", "/moved", "/missing", "/members")
    ]
    assert verdicts == [["ok"], ["redirect"], ["gone"], ["forbidden"]]


def test_neither_links_nor_redirects_lead_to_another_domain(crawl):
    assert crawl.outside.visits == []


def test_every_request_carries_the_configured_user_agent(crawl):
    assert {visit.headers["User-Agent"] for visit in crawl.shop.visits} == {QUICK["user_agent"]}


def test_a_redirect_to_the_same_url_is_followed_with_its_cookie(crawl):
    assert [visit.headers["Cookie"] for visit in crawl.cookie.visits_to("/1")] == [None, "seen=1"]
    assert crawl.pages(crawl.cookie)["/1"]["title"] == "With cookie"


def test_the_delay_counts_from_the_end_of_each_response(crawl):
    assert min(crawl.paced.gaps) >= 0.2


def test_jitter_never_shortens_the_delay(crawl):
    assert min(crawl.jittered.gaps) >= 0.1


def test_concurrency_is_used_and_not_exceeded(crawl):
    visits = crawl.parallel.visits
    in_flight = [sum(other.at <= one.at < other.answered_at for other in visits) for one in visits]
    assert 2 <= max(in_flight) <= 3


def test_the_summary_names_each_domain(crawl):
    assert crawl.shop.host in crawl.output
    assert crawl.paced.host in crawl.output


def test_a_good_crawl_prints_no_error(crawl):
    assert "ERROR" not in crawl.output


def test_the_log_has_a_line_for_each_request(crawl):
    lines = {line.get("url"): line for line in crawl.project.log_lines() if "verdict" in line}
    assert {crawl.paced.url(path) for path in crawl.paced.paths} <= lines.keys()
    line = lines[crawl.paced.url("/3")]
    assert (line["status"], line["verdict"], line["proxy"]) == (200, "ok", None)
    assert line["cache"] == "miss"
    assert line["delay"] >= 0.2
    assert datetime.fromisoformat(line["time"]).utcoffset() == timedelta(0)


def test_the_console_is_quiet_about_single_requests(crawl):
    assert crawl.paced.url("/3") not in crawl.output


def test_one_url_needs_no_config_and_feeds_and_log_levels_work(web, project):
    site = web.site({"/": page("Alone"), "/robots.txt": robots()})
    run = project.crawl("-a", f"url={site.url()}", "-o", "feed.jsonl", "-L", "INFO")
    assert Outcome(project, run).pages(site).keys() == {"/"}
    assert site.gaps[0] >= 3
    assert "Alone" in (project.folder / "feed.jsonl").read_text()
    assert site.url("/robots.txt") in run.stderr


def test_one_domain_can_be_picked_and_download_delay_is_a_floor(web, project):
    picked, other = web.catalogue(2), web.catalogue(2)
    project.configure([picked, other])
    project.crawl("-a", f"domain={picked.host}", "-s", "DOWNLOAD_DELAY=0.2")
    assert sorted(picked.page_paths) == ["/", "/1", "/2"]
    assert min(picked.gaps) >= 0.2
    assert other.visits == []
