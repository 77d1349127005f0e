import hashlib
import json

import pytest

from tests.support.outcome import Outcome
from tests.support.replies import Reply, challenge, page, with_etag

MODIFIED = "Wed, 01 Jan 2025 00:00:00 GMT"


def entry(project, url, suffix):
    name = hashlib.sha256(url.encode()).hexdigest() + suffix
    return next((project.state_dir / "cache").rglob(name), None)


def dated(visit):
    if visit.headers["If-Modified-Since"] == MODIFIED:
        return Reply(304)
    return page("Dated", headers={"Last-Modified": MODIFIED})


def validating(web):
    home = with_etag(page("Home", ["/1", "/2", "/3"]), '"home"')
    return web.site({"/": home, "/1": dated, "/2": with_etag(page("Old"), '"1"'), "/3": page()})


def statuses(site):
    return {visit.path: visit.status for visit in site.visits if visit.path != "/robots.txt"}


@pytest.fixture(scope="module")
def twice(shared_web, shared_project):
    """Two crawls. The sites remember only the second."""
    project = shared_project
    fresh, stale, damaged = sites = [validating(shared_web) for _ in range(3)]
    project.configure({fresh: {}, stale: {"cache_ttl": 0}, damaged: {}})
    first = Outcome(project, project.crawl())
    before = {site: first.pages(site) for site in sites}

    stale.pages["/2"] = with_etag(page("New"), '"2"')
    entry(project, damaged.url("/"), ".html").write_bytes(b"<title>Ho")
    entry(project, damaged.url("/1"), ".json").write_text("{")
    entry(project, damaged.url("/2"), ".html").unlink()
    for site in sites:
        site.visits.clear()
    return Outcome(
        project, project.crawl(), before=before, fresh=fresh, stale=stale, damaged=damaged
    )


def test_an_entry_is_a_body_beside_its_description(twice):
    url = twice.fresh.url("/3")
    assert entry(twice.project, url, ".html").read_bytes() == page().body
    description = json.loads(entry(twice.project, url, ".json").read_text())
    assert description["url"] == url
    assert {"fetch_time", "content_hash"} <= description.keys()


def test_fresh_pages_are_not_requested_and_are_no_new_observation(twice):
    assert twice.fresh.page_paths == []
    assert twice.pages(twice.fresh) == twice.before[twice.fresh]


def test_a_run_of_nothing_but_hits_says_how_to_ask_the_site(web, project):
    project.configure([web.catalogue(1)])
    assert "refresh=1" not in project.crawl().stderr
    assert "refresh=1" in project.crawl().stderr


def test_hits_are_logged_as_hits(twice):
    url = twice.fresh.url("/3")
    lines = [line for line in twice.project.log_lines() if line.get("url") == url]
    assert [line["cache"] for line in lines] == ["miss", "hit"]


def test_stale_pages_are_revalidated_and_a_304s_links_are_followed(twice):
    assert statuses(twice.stale) == {"/": 304, "/1": 304, "/2": 200, "/3": 200}
    assert twice.pages(twice.stale)["/2"]["title"] == "New"


def test_a_304_confirms_the_stored_page(twice):
    before, after = twice.before[twice.stale]["/"], twice.pages(twice.stale)["/"]
    assert after["checked_at"] > before["checked_at"]
    assert after | {"checked_at": None} == before | {"checked_at": None}


def test_a_damaged_entry_is_a_miss_and_the_stored_page_supplies_validators(twice):
    assert statuses(twice.damaged) == {"/": 304, "/1": 304, "/2": 304}
    assert twice.pages(twice.damaged)["/"]["title"] == "Home"


def test_refresh_asks_again_and_a_failure_is_not_hidden_by_the_old_copy(web, project):
    site = validating(web)
    project.configure([site], {"max_retries": 0})
    before = Outcome(project, project.crawl()).pages(site)
    site.pages["/3"] = Reply(500)
    site.visits.clear()

    outcome = Outcome(project, project.crawl("-a", "refresh=1", status=3))

    assert statuses(site) == {"/": 304, "/1": 304, "/2": 304, "/3": 500}
    assert outcome.pages(site)["/3"] == before["/3"]


def test_the_cache_holds_no_challenge_or_error_and_can_be_cleared(web, project):
    site = web.catalogue(2, {"/1": challenge(200), "/2": Reply(500)})
    project.configure([site], {"challenge_backoff": 0.02})
    project.cap_learned_delay()
    project.crawl(status=3)
    assert {"/1", "/2"} <= set(site.paths)
    assert [path for path in site.pages if entry(project, site.url(path), ".html")] == ["/"]

    project.run("cache", "clear")
    assert entry(project, site.url(), ".html") is None
