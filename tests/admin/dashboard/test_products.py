from urllib.parse import urlencode

import pytest

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.listings.added import add_listings, remove_listing
from crawler.db.models import WorkerRow
from crawler.db.sql.columns import utc_now

A, B, C, D = (f"https://{name}.test/kettle" for name in "abcd")
MARKUP = """"'></title></pre><img class=planted src=x><script class=planted></script>"""


def words(nodes):
    return [" ".join(" ".join(each.xpath(".//text()").getall()).split()) for each in nodes]


def codes(page):
    return page.css(".code::text").getall()


def test_a_product_is_compared_across_its_shops(get, market):
    header = "product,our_price,currency,url,Buyer"
    market.list(*(f"007,30,EUR,{url},Ann" for url in (A, B, C, D)), header=header)
    market.offer(A, "31", hours_ago=9)
    market.offer(A, "26", hours_ago=8)
    market.offer(A, "27", hours_ago=7)
    market.offer(B, "29", hours_ago=9)
    market.offer(B, "20", hours_ago=5, availability="OutOfStock")
    market.offer(B, "20", hours_ago=1, availability="OutOfStock")
    market.offer(C, "5", hours_ago=2, currency="GBP")
    market.offer(D, "26.50", hours_ago=6)
    market.offer(D, None)

    listed = get("/products")
    assert words(listed.css("tr.dearer td")) == [
        "Kettle 007",
        "30.00 EUR",
        "27.00 EUR a.test",
        "▲ 11.1% dearer",
        "a.test 27.00 EUR in stock b.test 20.00 EUR out of stock c.test 5.00 GBP in stock "
        "d.test no price: gone",
    ]

    page = get(listed.css("a.name").attrib["href"])
    assert words(page.css("#record-low"))[0].startswith("26.00 EUR record low, at a.test")
    assert words(page.css("td.state")) == [
        "in stock",
        "out of stock",
        "in stock not compared: in another currency",
        "the page is gone: HTTP 404 last 26.50 EUR , seen 6 h ago",
    ]
    assert words(page.css(".keys")) == [
        "a.test b.test d.test ours today, 30.00 not in stock",
        "c.test",
    ]
    assert [len(chart.css("line.ours")) for chart in page.css(".chart")] == [1, 0]
    assert words(page.css("#columns dl")) == ["Buyer Ann"]

    evidence = get(page.css("#record-low a").attrib["href"])
    assert "31 → 26 EUR" in words(evidence.css("dl"))[0]
    assert evidence.css("mark::text").getall() == ["26"]
    assert evidence.css(".saved::text").get() == "Kettle: 26, InStock"


def test_a_stale_price_is_not_shown_as_current(get, market):
    market.list(f"K,30,EUR,{A}")
    market.offer(A, "27", hours_ago=25)
    assert "27" not in words(get("/products").css("tbody"))[0]
    assert not codes(get("/products?view=dearer"))
    page = get("/product?code=K")
    assert words(page.css("#cheapest b, td[data-label=Price]")) == ["–", "no price"]


def test_a_corrected_reading_is_no_record(get, market):
    market.list(f"K,30,EUR,{A}")
    market.offer(A, "4.99", hours_ago=2, body=b"same")
    market.offer(A, "27", hours_ago=1, body=b"same", rules="new")
    page = get("/product?code=K")
    assert words(page.css("#record-low b")) == ["27.00 EUR"]
    assert "4.99" not in page.css(".chart").get() and "4.99" in page.css("#history").get()


def test_a_search_is_literal_and_ignores_case(get, market):
    market.list(f"A_1,,,{A}", f"AB1,,,{B}", f"50%,,,{C}", f"AB1,,,{D}")
    market.offer(A, "1", name="Große Kaffeemühle [*]", sku="x\\y")
    market.offer(B, "1", name="Чайник (1,7 л)", gtin="4006381333931")
    market.offer(C, "1", name="Toaster")

    for search, found in {
        "a_1": ["A_1"],
        "%": ["50%"],
        "\\": ["A_1"],
        "KAFFEEMÜHLE [*": ["A_1"],
        "Ü*": [],
        "чАЙНИК (1": ["AB1"],
        "(1,7 Л)": ["AB1"],
        "6381333": ["AB1"],
        "D.TEST": ["AB1"],
        f"{C}#reviews": ["50%"],
        " toaster ": ["50%"],
        "\0": [],
    }.items():
        assert codes(get("/products?" + urlencode({"q": search}))) == found, search


@pytest.mark.parametrize("code", ["a/../b", "50% off + more?#", "..", "0", A + "?a=1&b=%2F"])
def test_any_code_leads_to_its_page(get, market, code):
    market.list(f"{code},30,EUR,{A}")
    page = get(get("/products").css("a.name").attrib["href"])
    assert page.css("[name=product]").attrib["value"] == code


def test_lists_keep_the_watchlists_order_and_are_paged(get, market):
    market.list(*(f"P{n},30,EUR,{A}/{n}" for n in range(52, 0, -1)))
    for first in ("/products", "/products?q=kettle", "/products?view=unpriced", "/coverage"):
        assert len(get(first).css("tbody tr")) == 50
        second = get(get(first).css("[rel=next]").attrib["href"])
        assert second.css("a.name::text").getall() == ["P2", "P1"]
    assert "only 2 pages" in get("/products?page=9").get()


@pytest.mark.parametrize(("most", "count"), [(500, "3"), (1, "≤ 4")])
def test_only_products_that_the_comparison_finds_dearer_are_filtered(
    get, market, monkeypatch, most, count
):
    monkeypatch.setattr("crawler.monitoring.products.MOST_COMPARED", most)
    cases = {
        "stated": ("EUR", ["EUR"]),
        "assumed": ("", ["EUR"]),
        "sign": ("$", ["CAD"]),
        "other": ("EUR", ["GBP"]),
        "mixed": ("", ["EUR", "GBP"]),
    }
    offers = [(code, ours, each) for code, (ours, theirs) in cases.items() for each in theirs]
    market.list(*(f"{code},100,{ours},{A}/{code}/{each}" for code, ours, each in offers))
    for code, _, currency in offers:
        market.offer(f"{A}/{code}/{currency}", "99", currency=currency)

    page = get("/products?view=dearer")

    assert codes(page) == codes(get("/products").css("tr.dearer")) == ["stated", "assumed", "sign"]
    assert words(page.css("#view-dearer b")) == [count]
    assert codes(get("/products?view=dearer&q=SIGN")) == ["sign"]


def test_crawled_products_are_shown_with_or_without_a_watchlist(get, market):
    assert "No products yet" in get("/products").get()
    market.offer(A, "12", hours_ago=3, is_listed=False)
    market.offer(B, "13", hours_ago=3, is_listed=False, name="Toaster")
    market.offer(B, None)

    page = get("/products")
    assert words(page.css("tbody tr")) == [
        "Kettle a.test 12.00 EUR in stock 3 h ago",
        "Toaster b.test no price last 13.00 EUR the page is gone: HTTP 404 3 h ago",
    ]
    assert words(get(page.css("a.name").attrib["href"]).css(".tiles b"))[0] == "12.00 EUR"

    market.list(f"K,30,EUR,{A}")
    market.offer(A, "12")
    assert words(get("/products").css("#view-crawled b")) == ["1"]
    assert words(get("/products?q=toast").css("a.name")) == ["Toaster"]


def test_a_url_in_the_search_box_is_offered_and_a_removed_one_keeps_its_history(
    get, add, engine, market
):
    search = "/products?" + urlencode({"q": A})
    assert get(search).css("#watch-url").attrib["value"] == A
    assert "holds credentials" in get("/products?q=https://u:p@a.test/").css("main").get()

    (listing,) = add_listings(engine, Domains(Config()), [A])
    path = get(search).css("a.name").attrib["href"]
    assert not get(search).css("#watch-url").attrib["value"]
    assert "hidden" not in get(path).css("#no-watch").attrib
    times = dict.fromkeys(["started_at", "seen_at"], utc_now())
    add(WorkerRow, {"name": "worker", "crawl": "site", "is_watching": True} | times)
    assert "hidden" in get(path).css("#no-watch").attrib

    market.offer(A, "12")
    remove_listing(engine, listing.id)
    page = get(path)
    assert words(page.css(".notice:not([hidden]) b")) == ["It is no longer watched."]
    assert page.css(".chart") and not page.css("#cheapest")
    get("/product?code=unknown", 404)


def test_coverage_says_why_each_url_has_no_price(get, market):
    assert "hidden" in get("/").css("#coverage").attrib
    market.list(*(f"K,30,EUR,{url}" for url in (A, B, C, D)))
    market.offer(A, "27")
    market.offer(B, "27", hours_ago=30)
    market.offer(C, "27", hours_ago=30)
    market.offer(C, None)

    assert words(get("/").css("#coverage b")) == ["1 of 4 listed URLs have a price"]
    why = get(get("/domains/c.test").css("#coverage a").attrib["href"])
    assert words(why.css("td.text")) == [
        "the page is gone: HTTP 404 last 27.00 EUR , seen 30 h ago"
    ]
    for cause, urls in {"": [B, C, D], "stale": [B], "gone": [C], "unvisited": [D]}.items():
        page = get(f"/coverage?cause={cause}" if cause else "/coverage")
        assert page.css("td small a::text").getall() == urls


def test_text_from_shops_and_the_watchlist_stays_text(get, market):
    cell = '"' + MARKUP.replace('"', '""') + '"'
    market.list(f"{cell},{A},{cell}", f"{cell},{B},", header=f"product,url,{cell}")
    texts = dict.fromkeys(["name", "sku", "gtin", "currency", "availability"], MARKUP)
    for url, is_listed in ((A, True), (C, False)):
        for hours_ago, price in ((2, "10"), (1, "9")):
            body = f"{MARKUP}{price}".encode()
            market.offer(url, price, hours_ago=hours_ago, body=body, is_listed=is_listed, **texts)

    stored = get("/products?view=crawled").css("a.name").attrib["href"]
    query = urlencode({"q": MARKUP, "code": MARKUP})
    paths = ["/products", f"/products?{query}", f"/product?{query}", "/products?view=crawled"]
    for path in (*paths, stored, "/coverage", "/changes/1/evidence"):
        page = get(path)
        assert MARKUP in page.xpath("string(//main)").get(), path
        assert not page.css(".planted, [style], iframe"), path
