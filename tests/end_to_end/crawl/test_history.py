import json

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.db.connection import open_database
from crawler.db.write.writer import Writer
from tests.db.samples import attempt
from tests.support.replies import challenge, in_turn, page


def product(price):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    data = json.dumps({"@type": "Product", "name": "Lamp", "sku": "L1", "offers": offer})
    head = f'<script type="application/ld+json">{data}</script>'
    return page("Lamp", head=head, text='For members: <b id="members">8.50</b>')


def store_an_ancient_attempt(project):
    engine = open_database(f"sqlite:///{project.state_dir}/treadlight.db")
    writer = Writer(engine, max_wait=30)
    writer.submit_and_wait([attempt(at=1e9)])
    writer.close()
    engine.dispose()


@pytest.fixture(scope="module")
def shops(shared_web, shared_project):
    """Crawled twice; `second` is the later run."""
    replies = {
        "challenged": [product("10"), challenge(200), product("10.00")],
        "cheaper": [product("10"), product("9.99")],
        "redesigned": [product("10"), page("Our new shop", text="Welcome.")],
    }
    sites = {name: shared_web.site({"/": in_turn(*turns)}) for name, turns in replies.items()}
    shared_project.configure({site: {"recrawl": "1h"} for site in sites.values()})
    store_an_ancient_attempt(shared_project)
    shared_project.crawl()
    return {**sites, "second": shared_project.crawl("-o", "feed.jsonl")}


def test_neither_a_challenge_nor_a_redesign_is_a_change(shops, shared_project):
    assert len(shops["challenged"].visits_to("/")) == 3
    changes = [(c["url"], c["field"], c["old"], c["new"]) for c in shared_project.export("changes")]
    assert changes == [(shops["cheaper"].url(), "price", "10", "9.99")]


def test_broken_extraction_is_reported(shops):
    site, output = shops["redesigned"], shops["second"].stderr
    assert f"Broken extraction at {site.url()}" in output
    [summary] = [line for line in output.splitlines() if line.endswith(", 1 broken")]
    assert summary.startswith(f"{site.host}:")


def test_feeds_show_products(shops, shared_project):
    items = map(json.loads, (shared_project.folder / "feed.jsonl").read_text().splitlines())
    [item] = [item for item in items if item["url"] == shops["cheaper"].url()]
    assert [(each["sku"], each["price"]) for each in item["products"]] == [("L1", "9.99")]


def test_a_crawl_prunes_old_attempts(shops, shared_project):
    assert "shop.example" not in {row["domain"] for row in shared_project.export("attempts")}


def test_warc_holds_the_cached_responses(shops, shared_project):
    site = shops["cheaper"]
    shared_project.run("export", "warc", "--domain", site.host, "-o", "shop.warc.gz")
    with (shared_project.folder / "shop.warc.gz").open("rb") as archive:
        responses = [
            (record.rec_headers["WARC-Target-URI"], record.content_stream().read())
            for record in ArchiveIterator(archive, check_digests="raise")
            if record.rec_type == "response"
        ]
    assert responses == [(site.url(), product("9.99").body)]


def test_reextract_applies_new_rules_without_traffic_or_changes(shops, shared_project):
    site, project = shops["challenged"], shared_project
    [before], visits = project.export("products", "--domain", site.host), len(site.visits)
    project.configure({site: {"fields": {"price": "#members"}}})
    assert "1 page read again" in project.run("reextract", "--domain", site.host).stdout
    read_again = before | {"price": "8.50", "price_source": "field"}
    assert project.export("products", "--domain", site.host) == [read_again]
    assert project.export("changes", "--domain", site.host) == []
    assert len(site.visits) == visits
