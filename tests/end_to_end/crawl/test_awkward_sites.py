"""Sites that must neither lose a page nor leave a domain stuck."""

from tests.support.loopback import free_port
from tests.support.replies import challenge, page, redirect, robots


def test_redirect_chains_lose_no_page_and_repeat_none(web, project, tinyproxy):
    wanted = []

    def behind_a_cookie(visit):
        if visit.headers["Cookie"]:
            return page(visit.path)
        wanted.append(visit.path)
        return redirect("/session")

    walled = web.catalogue(5, {f"/{number}": behind_a_cookie for number in range(1, 6)})
    walled.pages["/session"] = lambda _: redirect(wanted.pop(), headers={"Set-Cookie": "ok=1"})
    moved = web.catalogue(4, {"/1": redirect("/4", 301), "/2": redirect("/4"), "/3": redirect("/")})
    odd = web.catalogue(3, {"/2": redirect("http://[bad/"), "/3": redirect("/3")})
    odd.pages["/1"] = page(head='<meta http-equiv="refresh" content="5; url=/1">')
    project.configure([walled, moved, odd], {"cache_ttl": 0})
    project.import_proxies([tinyproxy().url for _ in range(3)], walled)
    output = project.crawl().output
    stored = {row["url"] for row in project.export("pages")}
    assert {walled.url(f"/{number}") for number in range(1, 6)} | {odd.url("/1")} <= stored
    assert sorted(moved.page_paths) == ["/", "/1", "/2", "/3", "/4"]
    assert "malformed URL" in output and "more than 20 times" in output
    assert "Traceback" not in output


def test_pages_that_are_always_challenged_do_not_keep_the_others_from_being_revisited(web, project):
    site = web.catalogue(6, dict.fromkeys(["/4", "/5", "/6"], challenge()))
    project.configure([site], {"cache_ttl": 0, "challenge_backoff": 0.01})
    project.cap_learned_delay()
    for _ in range(2):
        project.crawl(status=3)
    assert len(site.visits_to("/1")) == 2


def test_a_corrected_config_takes_effect_on_an_unfinished_pass(web, project):
    site, dropped = web.catalogue(1), web.catalogue(1)
    wrong = {
        each: {"start_urls": [f"http://{each.host}:{free_port()}/"]} for each in (site, dropped)
    }
    project.configure(wrong, {"retry_backoff_base": 0})
    project.crawl(status=3)
    project.configure([site])
    project.crawl()
    assert site.page_paths == ["/", "/1"]


def test_a_new_user_agent_gets_its_own_crawl_delay(web, project):
    site = web.catalogue(
        1, {"/robots.txt": robots("Allow: /", "User-agent: new", "Crawl-delay: 0.3")}
    )
    for agent in ("old/1", "new/1"):
        site.visits.clear()
        project.configure([site], {"user_agent": agent, "cache_ttl": 0})
        project.crawl()
    assert site.gaps[-1] >= 0.3


def test_a_bad_setting_or_feed_is_one_line(web, project):
    project.configure([web.catalogue(1)])
    assert "DOWNLOAD_DELAY" in project.crawl("-s", "DOWNLOAD_DELAY=2s", status=2).output
    assert "cannot write" in project.crawl("-o", "treadlight.yaml/pages.jsonl", status=2).output
