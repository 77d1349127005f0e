"""A page that has not changed is not parsed again, and nothing else shows that."""

import json

import pytest

from tests.support.replies import Reply, with_etag

COUNTING = """
from crawler.extraction.reading import Reading

class CountReadings:
    def __init__(self):
        read = Reading.of
        Reading.of = lambda page, url, *rules: print("parsed", url) or read(page, url, *rules)
"""


def product(price, links=""):
    offer = {"@type": "Product", "name": "Pot", "offers": {"price": price, "priceCurrency": "EUR"}}
    script = f'<script type="application/ld+json">{json.dumps(offer)}</script>'
    body = f"<title>Pot</title>{script}{links}<b>{price}</b><p>{'A fine pot. ' * 500}"
    return Reply(200, body.encode(), {"Content-Type": "text/html"})


@pytest.fixture
def shop(web):
    links = "".join(f'<a href="/{name}">{name}</a>' for name in ("same", "changing"))
    return web.site(
        {
            "/": with_etag(product("1.00", links), '"1"'),
            "/same": product("2.00"),
            "/changing": product("3.00"),
        }
    )


def parsed_by(project, shop, *arguments):
    project.write("counting.py", COUNTING)
    run = project.crawl("-s", 'EXTENSIONS={"counting.CountReadings": 0}', *arguments)
    return sorted(line.removeprefix(f"parsed {shop.origin}") for line in run.stdout.splitlines())


def content_of(feed):
    items = map(json.loads, feed.read_text().splitlines())
    return {item["url"]: (item["title"], item["text"], item["products"]) for item in items}


def rows_by_url(project):
    return [{row["url"]: row for row in project.export(kind)} for kind in ("pages", "products")]


@pytest.mark.parametrize("storage", ["files", "database"])
def test_only_changed_pages_are_parsed(project, shop, storage):
    project.configure([shop], cache_storage=storage)
    assert parsed_by(project, shop, "-o", "first.jsonl") == ["/", "/changing", "/same"]
    shop.pages["/changing"] = product("4.00")

    assert parsed_by(project, shop, "-a", "refresh=1", "-o", "second.jsonl") == ["/changing"]

    first, second = (content_of(project.folder / f"{name}.jsonl") for name in ("first", "second"))
    assert [url for url in first if first[url] != second[url]] == [shop.url("/changing")]
    assert [(each["old"], each["new"]) for each in project.export("changes")] == [("3.00", "4.00")]
    assert parsed_by(project, shop) == []


def test_a_lost_database_is_filled_again_without_parsing(project, shop):
    project.configure([shop])
    project.crawl()
    before = rows_by_url(project)
    for file in project.state_dir.glob("treadlight.db*"):
        file.unlink()
    assert parsed_by(project, shop) == []
    assert rows_by_url(project) == before


@pytest.mark.parametrize("arguments", [(), ("-a", "refresh=1")], ids=["hit", "revalidated"])
def test_new_rules_read_each_page_again_once(project, shop, arguments):
    project.configure([shop])
    project.crawl()
    project.configure({shop: {"fields": {"bold": {"css": "b"}}}})
    assert parsed_by(project, shop, *arguments) == ["/", "/changing", "/same"]
    assert {row["fields"]["bold"] for row in project.export("products")} == {"1.00", "2.00", "3.00"}
    assert parsed_by(project, shop, *arguments) == []


def test_a_new_marker_catches_a_page_that_was_read_before(project, shop):
    shop.pages["/same"] = product("2.00", '<form id="wall"></form>')
    project.configure([shop])
    project.cap_learned_delay()
    project.crawl()
    project.configure({shop: {"blocked_if": [{"css": "#wall"}]}}, {"challenge_backoff": 0.02})
    project.crawl("-a", "refresh=1", status=3)
    assert "challenge" in {attempt["verdict"] for attempt in project.export("attempts")}
