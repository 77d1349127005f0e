"""Which headers and cookies a site is sent."""

import pytest

from tests.support.replies import page, redirect
from tests.support.shop_pages import product

TOKEN, SESSION = "token-7f3a9c", "session-51b2e8"
OWN = {
    "headers": {"accept-language": "de", "X-Api-Key": TOKEN},
    "cookies": {"country": "DE", "sid": SESSION},
}


def cookies(site):
    return {visit.path: visit.headers["Cookie"] for visit in site.visits}


def giving(cookie, reply):
    return type(reply)(reply.status, reply.body, {**reply.headers, "Set-Cookie": cookie})


def insisting(visit):
    if "seen=1" not in (visit.headers["Cookie"] or ""):
        return redirect(visit.path, headers={"Set-Cookie": "seen=1; Path=/"})
    return giving("basket=1; Path=/", page("Home", [f"/{n}" for n in range(8)]))


@pytest.fixture(scope="module")
def crawled(crawl_together, shared_web):
    def generous():
        step = redirect("/landing", headers={"Set-Cookie": ["step=1; Path=/", "country=US"]})
        return shared_web.site(
            {
                "/": giving("viewed=1; Path=/", page("Home", ["/step"])),
                "/step": step,
                "/landing": page("Landing", ["/last"]),
                "/last": page(),
            }
        )

    other = shared_web.site({"/": page(), "/arrival": page(), "/rules": page()})
    leaving = shared_web.site(
        {
            "/robots.txt": redirect(other.url("/rules")),
            "/": page("Home", ["/out"]),
            "/out": redirect(other.url("/arrival")),
        }
    )
    voucher = shared_web.site({"/": insisting}, fallback=page())
    return crawl_together(
        plain=generous(),
        keeping=(generous(), {"keep_cookies": True}),
        sticky=(generous(), {"sticky": True}),
        own=(generous(), OWN),
        leaving=(leaving, OWN),
        other=other,
        insistent=shared_web.site({"/robots.txt": page()}, fallback=insisting),
        voucher=voucher,
    )


def test_cookies_last_for_a_redirect_chain_alone(crawled):
    sent = cookies(crawled.plain)
    assert (sent["/step"], sent["/last"]) == (None, None)
    assert set(sent["/landing"].split("; ")) == {"step=1", "country=US"}


@pytest.mark.parametrize("name", ["keeping", "sticky"])
def test_a_domain_may_keep_them_all(crawled, name):
    sent = cookies(getattr(crawled, name))["/last"]
    assert set(sent.split("; ")) == {"viewed=1", "step=1", "country=US"}


def test_a_cookie_that_the_whole_site_insists_on_is_kept(crawled):
    visits = crawled.insistent.visits
    assert sum(visit.status == 302 for visit in visits) <= 3
    assert len({visit.path for visit in visits if visit.status == 200}) == 10
    assert {visit.headers["Cookie"] for visit in visits} == {None, "seen=1"}


def test_one_pages_cookie_is_not(crawled):
    assert {sent for path, sent in cookies(crawled.voucher).items() if path != "/"} == {None}


def test_a_domains_own_go_with_every_request_and_outrank_the_sites(crawled):
    for visit in crawled.own.visits:
        assert visit.headers.get_all("Accept-Language") == ["de"]
        assert visit.headers["X-Api-Key"] == TOKEN
    own = f"country=DE; sid={SESSION}"
    assert set(cookies(crawled.own).values()) == {own, f"{own}; step=1"}


def test_they_follow_no_redirect_out_of_the_domain(crawled):
    assert {"/rules", "/arrival"} <= set(crawled.other.paths)
    for visit in crawled.other.visits:
        sent = [visit.headers[name] for name in ("Accept-Language", "X-Api-Key", "Cookie")]
        assert sent == ["en", None, None]


def test_they_are_stored_nowhere(crawled, shared_project):
    files = [path for path in shared_project.state_dir.rglob("*") if path.is_file()]
    assert len(files) > 20
    for path in files:
        assert TOKEN.encode() not in path.read_bytes()
        assert SESSION.encode() not in path.read_bytes()


def test_other_cookies_are_another_cache_entry(project, web):
    site = web.site({"/": lambda visit: page(f"For {visit.headers['Cookie']}")})
    for country in ("DE", "DE", "SE"):
        project.configure({site: {"cookies": {"country": country}}})
        project.crawl()
    assert [visit.headers["Cookie"] for visit in site.visits_to("/")] == [
        "country=DE",
        "country=SE",
    ]
    assert [row["title"] for row in project.export("pages")] == ["For country=SE"]


@pytest.mark.parametrize("own", [{}, {"recrawl": "1h"}], ids=["cached", "revisited"])
def test_carrying_cookies_or_not_is_no_change(project, web, own):
    site = web.site({"/": giving("seen=1; Path=/", page("Home", ["/lamp"]))})
    site.pages["/lamp"] = lambda visit: product("9.00" if visit.headers["Cookie"] else "10.00")
    for settings in ({"keep_cookies": True}, {}):
        project.configure({site: own | settings})
        project.crawl()
    assert [row["price"] for row in project.export("products")] == ["10.00"]
    project.crawl("-a", "refresh=1")
    assert project.export("changes") == []


def test_a_link_that_acts_and_then_leads_to_a_page_gives_it_no_cookie(project, web):
    switch = redirect("/lamp", headers={"Set-Cookie": "money=SEK; Path=/"})
    link = "/prefs?m=sek&then=%2Flamp"
    site = web.site({"/": page("Home", [link]), link: switch, "/lamp": product()})
    project.configure([site])
    project.crawl()
    assert cookies(site)["/lamp"] is None
