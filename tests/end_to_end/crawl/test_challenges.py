from crawler.monitoring.challenges import challenge_path, last_challenge
from tests.support.replies import content, in_turn, page, with_etag


def test_a_domains_own_block_page_is_recognised_and_kept(shared_web, shared_project):
    site = shared_web.catalogue(
        2,
        {
            "/robots.txt": content("# Come back later\nUser-agent: *\nAllow: /"),
            "/1": in_turn(page("Come back later"), page("At last")),
        },
    )
    shared_project.configure({site: {"blocked_if": "come back later"}})
    shared_project.cap_learned_delay()
    run = shared_project.crawl()

    reason = 'blocked_if: text "come back later"'
    assert [row["error"] for row in shared_project.export("attempts") if row["error"]] == [reason]
    kept = last_challenge(shared_project.state_dir, site.host)
    assert (kept.url, kept.status, kept.reason) == (site.url("/1"), 200, reason)
    assert "<title>Come back later" in kept.html
    path = challenge_path(shared_project.state_dir, site.host)
    assert path.stat().st_mode & 0o777 == 0o600
    assert str(path) in run.stderr
    assert last_challenge(shared_project.state_dir, "other.example") is None


def test_a_block_page_that_was_cached_before_its_marker_is_asked_for_again(web, project):
    markers = {"/1": {"text": "Too fast"}, "/2": {"css": "#wall"}}
    site = web.catalogue(3)
    site.pages["/1"] = in_turn(with_etag(page("Too fast"), '"a"'), with_etag(page("Real"), '"a"'))
    site.pages["/2"] = in_turn(page("Wait", head="<meta id=wall>"), page("Real"))
    project.configure([site])
    project.cap_learned_delay()
    project.crawl()
    site.visits.clear()

    project.configure({site: {"blocked_if": list(markers.values())}})
    project.crawl()

    assert sorted(site.page_paths) == list(markers)
    assert [row["title"] for row in project.export("pages")].count("Real") == 2
