"""One product, one row: session ids, links that act, canonical links and traps."""

from itertools import count
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.replies import page, redirect
from tests.support.shop_pages import product

ACTING = ["/cart/add/1", "/p/1?add-to-cart=1", "/logout", "/currency/sek"]


def with_sessions():
    numbers = count(10**20)

    def answer(visit):
        path, _, session = visit.path.partition(";")
        if not session and path != "/robots.txt":
            return redirect(f"{path};jsessionid={next(numbers)}")
        links = [f"/p/{n};jsessionid={next(numbers)}" for n in range(3)]
        return product(sku=path, links=links) if path.startswith("/p/") else page("Home", links)

    return answer


def with_filters(visit):
    url = urlsplit(visit.path)
    if url.path != "/":
        return product(sku=url.path)
    query = parse_qs(url.query)
    chosen, number = set(query.get("f", ())), int(query.get("page", "1")[0])
    links = ["/?" + "&".join(f"f={f}" for f in sorted(chosen ^ {x})) for x in "abcdefgh"]
    links += [f"/p/{number}", *[f"/?page={number + 1}"] * (number < 9)]
    return page("Lamps", links, text=f"Page {number}", head='<link rel="canonical" href="/">')


def calendar(visit):
    month = int(visit.path.rpartition("/")[2] or 0) if visit.path != "/robots.txt" else 0
    return page("Events", [f"/events/{month + 1}"])


@pytest.fixture(scope="module")
def crawled(crawl_together, shared_web):
    copies = {f"/{shelf}/lamp": product(canonical="/lamp") for shelf in ("sale", "new")}
    copies["/lamp?size=XL"] = product("14.00", canonical="/lamp")
    copies["/far"] = product(sku="F", canonical="https://elsewhere.test/far")
    acting = {"/": page("Home", ["/p/1", *ACTING])}
    return crawl_together(
        sessions=shared_web.site(fallback=with_sessions()),
        acting=shared_web.site(acting, fallback=product()),
        asking=(shared_web.site(acting, fallback=product()), {"follow": ["^/p/", "^/currency"]}),
        copies=(
            shared_web.site({"/": page("Home", copies), "/lamp": product(), **copies}),
            {"recrawl": "1h"},
        ),
        growing=shared_web.site(
            fallback=lambda visit: page("All", [f"{visit.path}&f=1".replace("/&", "/?")])
        ),
        filters=shared_web.site(fallback=with_filters),
        calendar=(shared_web.site(fallback=calendar), {"max_pages": 12}),
        cut=(shared_web.catalogue(5), {"max_pages": 3}),
        whole=(shared_web.catalogue(5), {"max_pages": 6}),
    )


def test_session_ids_make_no_new_page(crawled):
    pages = crawled.pages(crawled.sessions)
    assert {path: row["status"] for path, row in pages.items()} == dict.fromkeys(
        ["/", "/p/0", "/p/1", "/p/2"], 200
    )
    assert len(crawled.sessions.page_paths) == 8


def test_links_that_act_are_followed_only_if_asked_for(crawled):
    assert crawled.acting.page_paths == ["/", "/p/1"]
    assert crawled.asking.page_paths == ["/", "/p/1", "/currency/sek"]


def test_a_useless_parameter_is_dropped_and_paging_is_not(crawled):
    assert {f"/p/{n}" for n in range(1, 10)} <= set(crawled.pages(crawled.filters))
    assert sum("f=" in path for path in crawled.filters.paths) < 50
    assert "with the parameter `f`" in crawled.output


def test_a_parameter_that_is_added_again_makes_no_new_page(crawled):
    assert crawled.growing.page_paths == ["/", "/?f=1"]


def test_a_crawl_cut_short_says_so_and_names_the_pattern(crawled):
    said = {line.split()[3]: line for line in crawled.output.splitlines() if "max_pages" in line}
    assert said.keys() == {f"{crawled.calendar.host}:", f"{crawled.cut.host}:"}
    assert r"deny: ['^/events/\d+']" in said[f"{crawled.calendar.host}:"]
    assert "Raise max_pages" in said[f"{crawled.cut.host}:"]


def test_duplicates_are_one_row_and_then_one_request(crawled, shared_project):
    site = crawled.copies
    assert crawled.pages(site).keys() == {"/", "/lamp", "/lamp?size=XL", "/far"}
    site.visits.clear()
    shared_project.crawl("-a", f"domain={site.host}")
    assert sorted(site.page_paths) == ["/", "/far", "/lamp", "/lamp?size=XL"]
