import csv
import json
import signal
from pathlib import Path

import pytest

from tests.support.replies import content, in_turn, page
from tests.support.shop_pages import product

SPIDER = Path(__file__).parent / "samples" / "tabled.py"
BOOKS = {"books": {"item": "Book", "key": "isbn"}}


def prices(listed):
    return content(json.dumps(listed), "application/json")


@pytest.fixture
def site(web):
    return web.site({"/": prices({"1": 10}), "/first": page(), "/stock": content("InStock")})


@pytest.fixture
def crawl(project, site):
    def run(mode, *arguments, status=0, domain=None, **config):
        project.configure({site: domain or {}}, {"cache_ttl": 0}, **config)
        given = ("-a", f"url={site.url()}", "-a", f"mode={mode}", *arguments)
        return project.run("runspider", SPIDER, *given, status=status)

    return run


def test_items_get_tables_changes_and_alerts(project, site, crawl, database_url):
    tables = BOOKS | {"authors": {"item": "tabled.Author", "key": "name"}}
    config = {"database_url": database_url, "alerts": {"price_change_percent": 5}}
    site.pages["/"] = prices({"1": 10.5, "2": 20, "3": "ask us"})
    output = crawl("books", tables=tables, **config).output
    assert "field 'price' should be Decimal, not str: 'ask us'" in output
    assert "Set aside 1 item" in output
    assert "tables.books: 'signed_at' has no column" in output
    site.pages["/"] = prices({"1": 8, "2": 20})
    assert "books: isbn=1 went from 10.5 to 8" in crawl("books", tables=tables, **config).output

    first, second = project.export("books", "--since=1h", f"--domain={site.host}")
    assert (first["price"], second["price"], first["seen_url"]) == ("8", "20", site.url())
    assert first["authors"] == [{"name": "Ann", "home": "https://ann.example/"}]
    assert first["first_seen"] < first["last_seen"]
    assert [each["home"] for each in project.export("authors")] == ["https://ann.example/"]
    assert len(project.export("items")) == 7
    [change] = project.export("changes")
    assert (change["field"], change["old"], change["new"]) == ("price", "10.5", "8")
    assert "books: isbn=1" in project.run("evidence", change["id"]).stdout


def test_a_dict_goes_to_the_table_that_it_fits(project, crawl):
    tables = {
        "shelves": {"key": "shelf", "columns": {"shelf": "int", "label": "text"}},
        "copies": {"key": "isbn", "columns": {"isbn": "text", "shelf": "int", "at": "datetime"}},
    }
    output = crawl("dicts", tables=tables).output
    assert "'dust' has no column" in output
    assert "at has no time zone" in output
    assert [each["at"] for each in project.export("copies")] == ["2030-01-02T03:04:00.000000+00:00"]
    assert ["'shelf' is missing" in each["reason"] for each in project.export("rejects")] == [True]
    project.run("export", "shelves", "-o", "shelves.csv")
    rows = csv.DictReader((project.folder / "shelves.csv").read_text().splitlines())
    assert [each["label"] for each in rows] == ["from the start", "'=1+1"]


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        ({"pages": BOOKS["books"]}, "tables.pages: treadlight or the database keeps that name"),
        ({"My Books": BOOKS["books"]}, "tables.My Books: a table's name takes"),
        ({"books": {"item": "Book"}}, "tables.books.key: should name"),
        ({"books": {"item": "Book", "key": "isbm"}}, "isbm is not one of its columns"),
        ({"books": {"item": "tabled.Bok", "key": "isbn"}}, "cannot load tabled.Bok"),
        ({"books": {"key": "a", "columns": {"a": "txt"}}}, "columns.a: should be 'text'"),
    ],
)
def test_a_mistake_is_one_line_before_any_request(site, crawl, tables, words):
    [line] = crawl("books", tables=tables, status=2).output.splitlines()
    assert words in line
    assert site.visits == []


def test_a_class_that_shows_late_is_refused_then_and_its_page_is_kept(project, site, crawl):
    crawl("books", tables=BOOKS)
    local = {"item": "Local", "key": "isbn"}
    output = crawl("hidden", tables={"books": local}, status=2).output
    assert "price is decimal in the database, and cannot become text" in output
    crawl("hidden", tables={"notes": local})
    assert [each["price"] for each in project.export("notes")] == ["ask us"]
    assert [each["price"] for each in project.export("books")] == ["10"]


def test_a_table_that_nothing_fills_is_named(project, crawl):
    tables = {
        "typo": {"item": "Bok", "key": "isbn"},
        "unused": {"item": "Product", "key": "sku"},
        "other": {"item": "Book", "key": "isbn", "spider": "nobody"},
    }
    output = crawl("books", tables=tables).output
    assert "tables.typo: found no item class Bok" in output
    assert "tables.unused: got no Product from tabled, whose own items were: Author, Book" in output
    assert "tables.other: is not for tabled, and no spider nobody" in output
    assert "No crawl has made the table typo" in project.run("export", "typo").stderr


def test_a_product_gets_a_history_and_stays_an_ordinary_item(project, site, crawl):
    config = {"domain": {"fields": {"note": "p"}}, "alerts": {"price_change_percent": 5}}
    for price in ("10.00", "8.00"):
        site.pages["/"] = product(price)
        run = crawl("products", "-Ofeed.jsonl", "-Ofeed.csv", "-Ofeed.xml", **config)
    [stored], [change] = project.export("products"), project.export("changes")
    expected = {"price": "8.00", "brand": "Ours", "availability": "InStock"}
    assert stored.items() >= (expected | {"fields": {"note": "A lamp."}}).items()
    assert json.loads((project.folder / "feed.jsonl").read_text()).items() <= stored.items()
    assert all("8.00" in (project.folder / name).read_text() for name in ("feed.csv", "feed.xml"))
    assert [each["type"] for each in project.export("items")] == ["Product"] * 2
    assert project.run("evidence", change["id"], "--body").stdout == "InStock"
    assert "Lamp (SKU L1) went from 10.00" in run.output


def test_the_reader_gives_nothing_without_a_required_field(project, site, crawl):
    site.pages["/"] = product()
    output = crawl("products", domain={"fields": {"size": {"css": "b", "required": True}}}).output
    assert "no match for required size" in output
    assert project.export("products") == []


@pytest.mark.parametrize(("mode", "status"), [("spoilt", 3), ("spoilt_start", 1)])
def test_what_a_pipeline_leaves_unstorable_is_a_failure(crawl, mode, status):
    assert "its str cannot be stored" in crawl(mode, status=status).output


def test_a_pipeline_that_returns_nothing_is_named(crawl):
    assert "A pipeline returned no item" in crawl("forgotten").output


def test_a_cached_reply_fills_a_new_column_and_is_no_new_sighting(project, crawl):
    without = {"books": BOOKS["books"] | {"columns": {"price": "skip"}}}
    crawl("books", domain={"cache_ttl": "1h"}, tables=without)
    [before] = project.export("books")
    assert "1 from cache" in crawl("books", domain={"cache_ttl": "1h"}, tables=BOOKS).output
    assert project.export("books") == [before | {"price": "10"}]
    assert project.export("changes") == []


def test_a_watch_follows_a_product_to_another_page(project, site):
    site.pages["/"] = in_turn(prices({"a": 1}), prices({"a": 1, "b": 8}))
    site.pages["/2"] = in_turn(prices({"b": 10, "c": 3}), prices({"c": 3}))
    project.configure({site: {"recrawl": "1s"}})
    run = project.start("runspider", SPIDER, "-aurl=" + site.url(), "-amode=listing", "-awatch=1")
    run.wait_until(lambda: len(site.visits_to("/")) >= 3, "the third pass")
    run.process.send_signal(signal.SIGTERM)
    run.finish()
    assert [(c["sku"], c["old"], c["new"]) for c in project.export("changes")] == [("b", "10", "8")]
    assert len(project.export("products")) == 3


def test_items_from_a_reply_that_a_middleware_fetched_are_stored(project, crawl):
    crawl("detour", tables=BOOKS)
    assert [each["isbn"] for each in project.export("books")] == ["1"]


@pytest.mark.parametrize("price", ["'ask us'", "float('nan')"])
def test_a_page_whose_price_a_pipeline_spoils_is_kept_for_the_next_run(project, site, price):
    project.write(
        "spoil.py",
        "class Spoil:\n    def process_item(self, item):\n"
        f"        item.products[0]['price'] = {price}\n        return item\n",
    )
    site.pages["/"] = product()
    project.configure([site])
    output = project.crawl("-s", 'ITEM_PIPELINES={"spoil.Spoil": 500}', status=3).output
    assert "field 'price' should be a number" in output
    assert project.export("pages") == []
    project.crawl()
    assert [each["price"] for each in project.export("products")] == ["10.00"]
