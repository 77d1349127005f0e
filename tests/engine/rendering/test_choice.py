from types import SimpleNamespace

import pytest
from scrapy import Request

from crawler.config.domains import Domains
from crawler.config.load import config_from
from crawler.db.write.records import ProductsRecord
from crawler.engine.flight import QueuedFlight
from crawler.engine.keys import LISTED
from crawler.engine.rendering.choice import RenderChoice
from crawler.fetching.content import read_page
from crawler.fetching.readers.pool import Readers
from crawler.politeness.render_policy import CHECK_AGAIN_AFTER, TRIES, pattern_of
from crawler.politeness.ticket import Ticket
from tests.db.samples import DOMAIN, NOON, items, lamp, on_sqlite, page

SHELL = b'<div id="root"></div><script src="/app.js"></script>'
PLAIN = b"<h1>Lamp</h1><p>" + b"It gives a warm light. " * 9 + b"<script>go()</script>"


class Worker:
    def __init__(self, engine, **options):
        self.time, self.records = NOON, []
        self.domains = Domains(config_from({"fetcher": options}))
        self.choice = RenderChoice(
            database=engine,
            domains=self.domains,
            readers=Readers(0),
            now=lambda: self.time,
            spider="lamps",
        )

    def arguments(self, path, body, meta=None):
        request, options = Request(f"https://{DOMAIN}{path}", meta=meta), self.domains.options("")
        permit = SimpleNamespace(domain=DOMAIN)
        lease = SimpleNamespace(entry=SimpleNamespace(key=1))
        flight = QueuedFlight(
            request=request, ticket=Ticket(), options=options, permit=permit, lease=lease
        )
        return flight, body, read_page(request.url, body, "text/html", options).reading

    async def renders(self, path, body=SHELL, *, pays=False, meta=None):
        flight, *rest = self.arguments(path, body, meta)
        is_wanted = await self.choice.wants(flight, *rest)
        assert await self.choice.wants(flight, *rest) == is_wanted
        if is_wanted:
            self.choice.note(flight, paid_off=pays)
            self.records += flight.records
        return is_wanted

    async def renders_of(self, count, folder="/info"):
        return sum([await self.renders(f"{folder}/{n}") for n in range(count)])


@pytest.mark.parametrize(
    ("pattern", "paths"),
    [
        ("/p/*", ["/p/1", "/P/copper-kettle/", "/p/kettle?utm_source=x"]),
        ("/*/dp/*", ["/copper-kettle/dp/B01", "/steel-toaster/dp/B02"]),
        ("/de-at/shop/*/*.html", ["/de-at/shop/tea/k.html", "/de-at/shop/12/3.html"]),
        ("/view.php?item_id", ["/view.php?item_id=1", "/view.php?lang=de&item_id=2"]),
        ("/{word}", ["/about", "/terms/"]),
        ("/*", ["/copper-kettle", "/1234"]),
        ("/", ["", "/"]),
    ],
)
def test_pages_of_one_template_share_a_pattern(pattern, paths):
    assert {pattern_of(f"https://{DOMAIN}{path}") for path in paths} == {pattern}


@on_sqlite
async def test_many_empty_shells_cost_a_handful_of_renders(engine):
    worker = Worker(engine)
    assert TRIES < await worker.renders_of(300) <= TRIES + 3
    assert await worker.renders("/p/1")


async def test_what_was_in_vain_is_remembered_until_time_passes_or_the_rules_change(engine, write):
    first = Worker(engine)
    await first.renders_of(TRIES)
    write(*first.records)
    later = Worker(engine)
    assert not await later.renders("/info/a")
    assert await Worker(engine, fields={"price": ".cost"}).renders("/info/a")
    later.time += CHECK_AGAIN_AFTER
    assert await later.renders("/info/a")
    assert not await later.renders("/info/b")
    later.time += CHECK_AGAIN_AFTER
    assert await later.renders("/info/b", pays=True)
    write(*later.records)
    assert await Worker(engine).renders_of(10) == 10


@on_sqlite
async def test_another_workers_success_has_plain_pages_rendered(engine, write):
    one, other = Worker(engine), Worker(engine)
    assert not await other.renders("/p/2", PLAIN)
    await one.renders("/p/1", pays=True)
    write(*one.records)
    other.time += 60
    assert await other.renders("/p/2", PLAIN)
    assert not await other.renders("/p/3", b"<h1>No script</h1>")
    assert not await other.renders("/blog/2", PLAIN)


async def test_a_watched_price_is_not_lost_to_its_siblings(engine, write):
    write(page("/info/lamp", products=[lamp("10")]), page("/info/text"))
    worker = Worker(engine)
    await worker.renders_of(TRIES)
    assert not await worker.renders("/info/text")
    assert await worker.renders("/info/lamp", PLAIN)
    assert await worker.renders("/info/listed", PLAIN, meta={LISTED: ["key", 1]})
    assert await worker.choice.expects_price(*worker.arguments("/info/lamp", PLAIN))
    assert not await worker.choice.expects_price(*worker.arguments("/info/text", PLAIN))


@on_sqlite
async def test_a_price_that_a_users_spider_has_stored_counts_too(engine, write):
    request = items(url=f"https://{DOMAIN}/lamp", request_key=f"{1:016x}")
    write(ProductsRecord(request, "lamps", [lamp("10").exported()]))
    assert await Worker(engine).renders("/lamp", PLAIN)
    assert not await Worker(engine).renders("/other", PLAIN)
