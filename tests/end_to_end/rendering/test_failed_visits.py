"""A visit that lacks what its price needs has failed, and stores nothing."""

import signal

import pytest

from tests.support.outcome import Outcome
from tests.support.replies import Reply, challenge, content, in_turn, rate_limited, robots
from tests.support.scripted_shop import SHOW_PRICE, data, script, scripted, shell
from tests.support.shop_pages import notice, product

PRICE = data(amount="19.00")
NOT_FOUND = """
fetch('/api/').then(r => { if (!r.ok) document.body.innerHTML = '<h1>Page not found</h1>'; })
  .catch(() => { document.body.innerHTML = '<h1>Page not found</h1>'; });
"""
REPLACED = "history.replaceState(0, '', '/p/2'); document.querySelector('.price').append('€5.00')"
RUN_IT = "fetch('/api/').then(r => r.text()).then(html => document.write(html));"
SOLVER = challenge(200).body.replace(b"</body>", b"<script>fetch('/solved')</script></body>")


@pytest.fixture(scope="module")
def crawled(shared_web, shared_project):
    site = shared_web.site
    sites = {
        "down": site(scripted(Reply(500), price="€49.00")),
        "in_maintenance": site(scripted(notice("Down for maintenance", "We'll be back soon."))),
        "limited": site(scripted(in_turn(rate_limited(1), PRICE))),
        "challenged": site(scripted(content(SOLVER)) | {"/app.js": script(RUN_IT)}),
        "forbidden": site(scripted(PRICE) | {"/robots.txt": robots("Disallow: /app.js")}),
        "no_reviews": site(scripted(PRICE, inline="fetch('/stars')") | {"/stars": Reply(500)}),
        "retired": site(scripted(Reply(404)) | {"/app.js": script(NOT_FOUND)}),
        "seems_retired": site(scripted(Reply(500)) | {"/app.js": script(NOT_FOUND)}),
        "moved": site({"/": shell([], inline="location = '/new'"), "/new": product("19.00")}),
        "routed": site({"/p/1": shell([], inline=REPLACED), "/p/2": content("{}", "text/plain")}),
        "reloading": site({"/": shell([], inline="document.cookie = 'ok=1'; location.reload()")}),
    }
    options = {"render": "always", "max_retries": 0, "challenge_backoff": 0.02}
    domains = {each: {} for each in sites.values()}
    domains[sites["down"]] = {"max_retries": 1}
    domains[sites["routed"]] = {"start_urls": [sites["routed"].url("/p/1")]}
    shared_project.configure(domains, options)
    shared_project.cap_learned_delay()
    outcome = Outcome(shared_project, shared_project.crawl(status=3), **sites)
    outcome.prices = {row["url"]: row["price"] for row in shared_project.export("products")}
    return outcome


def why_given_up(crawled, site):
    assert not crawled.pages(site)
    [line] = [line for line in crawled.output.splitlines() if f"Gave up on {site.url()}" in line]
    return line


def test_the_price_in_the_html_does_not_stand_in_for_data_that_failed(crawled):
    site = crawled.down
    assert f"the data {site.url('/api/')}: HTTP 500" in why_given_up(crawled, site)
    assert site.page_paths == ["/", "/app.js", "/api/", "/", "/api/"]


def test_a_notice_in_place_of_the_data_is_a_failure(crawled):
    assert "a maintenance notice" in why_given_up(crawled, crawled.in_maintenance)


def test_a_refusal_pauses_the_domain_and_the_visit_is_made_again(crawled):
    site = crawled.limited
    assert site.page_paths == ["/", "/app.js", "/api/", "/", "/api/"]
    assert site.gaps[-2] >= 1
    assert crawled.prices[site.url()] == "19.00"


def test_a_challenge_in_place_of_the_data_never_reaches_the_browser(crawled):
    assert "refused 3 times" in why_given_up(crawled, crawled.challenged)
    assert "/solved" not in crawled.challenged.paths


def test_a_script_that_robots_txt_forbids_is_named_and_not_retried(crawled):
    site = crawled.forbidden
    assert f"{site.url('/app.js')}: robots.txt forbids it" in why_given_up(crawled, site)
    assert site.page_paths == ["/"]


def test_a_failure_that_the_price_does_not_need_costs_nothing_more(crawled):
    site = crawled.no_reviews
    assert crawled.prices[site.url()] == "19.00"
    assert sorted(site.page_paths) == ["/", "/api/", "/app.js", "/stars"]


def test_not_found_is_believed_after_a_404_but_not_after_a_failure(crawled):
    assert not crawled.pages(crawled.retired)
    assert f"Gave up on {crawled.retired.url()}" not in crawled.output
    assert "HTTP 500" in why_given_up(crawled, crawled.seems_retired)


def test_a_script_may_lead_to_another_page_but_not_reload_its_own(crawled):
    assert crawled.prices[crawled.moved.url("/new")] == "19.00"
    assert "which is not followed" in why_given_up(crawled, crawled.reloading)
    assert crawled.reloading.page_paths == ["/"]


def test_the_product_that_a_router_shows_instead_is_not_the_pages_own(crawled):
    assert crawled.routed.page_paths == ["/p/1", "/p/2"]
    assert crawled.routed.url("/p/1") not in crawled.prices


def test_pages_whose_data_keeps_failing_halt_their_domain(web, project):
    urls = [f"/p/{n}" for n in range(20)]
    site = web.site(dict.fromkeys(urls, shell([], inline=SHOW_PRICE)), fallback=Reply(500))
    site.pages["/robots.txt"] = robots()
    options = {"start_urls": list(map(site.url, urls)), "render": "always", "max_retries": 0}
    project.configure({site: options})
    assert "halted: 3 URLs failed in a row" in project.crawl(status=3).output
    assert len([path for path in site.paths if path in urls]) <= 7


def test_a_stop_while_a_page_waits_at_the_gate_keeps_the_page(web, project):
    site = web.site(scripted(PRICE) | {"/app.js": script(headers={"RateLimit": "a;r=0;t=300"})})
    project.configure([site], {"render": "always"})
    run = project.start("crawl", "site")
    run.wait_until(lambda: "/app.js" in site.paths, "the script")
    run.process.send_signal(signal.SIGTERM)
    assert "1 request kept for the next run" in run.finish(3).output
    assert "Gave up" not in run.output and not project.export("pages")
