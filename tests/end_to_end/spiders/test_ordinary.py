import signal
import threading
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.end_to_end.cluster.watching import once
from tests.support.real_proxies import Tinyproxy
from tests.support.replies import HANG, challenge, content, in_turn, page, rate_limited, robots

BOOKSHOP = Path(__file__).parent / "samples" / "bookshop.py"
DELAY = 0.05


def bookshop(web, books):
    services = {
        "/robots.txt": robots("Disallow: /private"),
        "/api": content('{"left": 3}', "application/json"),
        **dict.fromkeys(("/search", "/clock", "/stock"), page()),
    }
    return web.site({"/": page("Poetry", books), **services, **books})


def command(shop, elsewhere):
    return "runspider", BOOKSHOP, "-a", f"shop={shop.url()}", "-a", f"elsewhere={elsewhere.url()}"


def books_in(rows):
    return [row["fields"] for row in rows if row["type"] == "Book"]


def values_of(field, rows):
    return [row["fields"][field] for row in rows if field in row["fields"]]


@pytest.fixture(scope="module")
def crawl(shared_web, shared_project):
    books = {
        "/odes": page("Odes", ["/odes.pdf", "/private/odes.pdf"]),
        "/guarded": in_turn(challenge(200), page("Guarded")),
        "/lost": content("", status=404),
        "/private": page("Private"),
        "/urgent": page("Urgent"),
    }
    shop, elsewhere = bookshop(shared_web, books), shared_web.catalogue(0)
    shop.pages["/odes.pdf"] = in_turn(challenge(200), content("%PDF odes", "application/pdf"))
    shop.pages["/api"] = in_turn(challenge(), shop.pages["/api"])
    shared_project.configure([shop], {"request_delay": DELAY, "cache_ttl": "1h"})
    shared_project.cap_learned_delay()
    with closing(Tinyproxy()) as first, closing(Tinyproxy()) as second:
        shared_project.import_proxies([first.start().url, second.start().url], shop)
        shared_project.run(*command(shop, elsewhere))
        visits, gaps = list(shop.visits), shop.gaps
        rows = shared_project.export("items")
        shared_project.run(*command(shop, elsewhere))
    return SimpleNamespace(
        shop=shop,
        elsewhere=elsewhere,
        pool={first.outgoing, second.outgoing},
        gaps=gaps,
        paths=[visit.path for visit in visits],
        second_run=shop.paths[len(visits) :],
        books={book["path"]: book for book in books_in(rows)},
        rows=rows,
        files=shared_project.folder / "files",
    )


def test_every_kind_of_request_keeps_the_pace(crawl):
    assert {"/search", "/api", "/odes.pdf"} <= set(crawl.paths)
    assert min(crawl.gaps) >= DELAY


def test_every_kind_of_request_uses_the_pool(crawl):
    assert {visit.peer for visit in crawl.shop.visits} == crawl.pool


def test_robots_txt_is_obeyed_whatever_the_spider_sets(crawl):
    assert crawl.paths[0] == "/robots.txt"
    assert [path for path in crawl.shop.paths if path.startswith("/private")] == []
    assert crawl.shop.url("/private/api") in values_of("refused", crawl.rows)


def test_no_challenge_reaches_a_callback_or_a_file(crawl):
    assert crawl.books["/guarded"]["title"] == "Guarded"
    assert values_of("stock", crawl.rows) == [{"left": 3}]
    [file] = crawl.books["/odes"]["files"]
    assert (crawl.files / file["path"]).read_text() == "%PDF odes"


def test_dataclasses_and_items_travel_in_cb_kwargs(crawl):
    shelves = {path: book["shelf"] for path, book in crawl.books.items()}
    assert shelves == dict.fromkeys(("/odes", "/guarded", "/urgent"), "Poetry")


def test_the_errback_is_told_why(crawl):
    missing = dict(zip(values_of("missing", crawl.rows), values_of("why", crawl.rows), strict=True))
    assert missing == {"/lost": "HttpError", "/private": "Disallowed"}


def test_a_post_keeps_its_body(crawl):
    sent = {(visit.method, visit.body) for visit in crawl.shop.visits_to("/search")}
    assert sent == {("POST", b"q=odes")}


def test_a_higher_priority_goes_first(crawl):
    assert crawl.paths.index("/urgent") < crawl.paths.index("/lost")


def test_dont_filter_repeats_a_request_and_keeps_both_items(crawl):
    assert crawl.paths.count("/clock") == values_of("noted", crawl.rows).count("/clock") == 2


def test_a_host_outside_allowed_domains_is_asked_for_nothing(crawl):
    assert crawl.elsewhere.paths == []


def test_posts_and_dont_cache_go_past_the_cache(crawl):
    assert sorted(set(crawl.second_run) - {"/robots.txt"}) == ["/clock", "/lost", "/search"]


def test_a_killed_crawl_neither_loses_nor_doubles_items(web, project):
    books = {f"/{number}": page(f"Book {number}") for number in range(12)}
    books["/6"] = page("Book 6", ["/6.pdf"])
    shop, elsewhere = bookshop(web, books), web.catalogue(0)
    shop.pages["/6.pdf"] = in_turn(HANG, content("%PDF", "application/pdf"))
    project.configure([shop], {"request_delay": 0.02, "cache_ttl": 0})
    first = project.start(*command(shop, elsewhere))
    first.wait_until(lambda: "/6.pdf" in shop.paths, "an item to be in a pipeline")
    first.kill()

    project.run(*command(shop, elsewhere))

    rows = project.export("items")
    assert sorted(book["path"] for book in books_in(rows)) == sorted(books)
    assert values_of("noted", rows).count("/clock") == 2
    assert len(shop.visits_to("/6.pdf")) == 2


def test_ctrl_c_stores_no_item_without_its_files(web, project):
    files = {f"/{number}.pdf": content("%PDF", "application/pdf") for number in range(8)}
    shop, elsewhere = bookshop(web, {"/urgent": page("Urgent", files)}), web.catalogue(0)
    signalled = threading.Event()
    shop.pages |= files | {"/4.pdf": once(signalled, files["/4.pdf"])}
    project.configure([shop], {"request_delay": 0.3})
    first = project.start(*command(shop, elsewhere))
    first.wait_until(lambda: files.keys() & set(shop.paths), "the first file")
    first.process.send_signal(signal.SIGINT)
    signalled.set()
    first.finish(status=3)

    project.configure([shop])
    project.run(*command(shop, elsewhere))

    [book] = books_in(project.export("items"))
    assert len(book["files"]) == len(files)


def test_a_page_whose_file_was_not_to_be_had_is_asked_for_again_by_the_resumed_pass(web, project):
    files = web.site(fallback=rate_limited(5))
    books = {"/urgent": page("Urgent", [files.url("/a.pdf")]), "/odes": page("Odes")}
    shop, elsewhere = bookshop(web, books), web.site(fallback=content("{}", "application/json"))
    shop.pages["/clock"] = in_turn(rate_limited(5), page())  # Leaves the pass unfinished.
    anywhere = project.write("shop.py", BOOKSHOP.read_text().replace("self.allowed_domains", "_"))
    arguments = ("runspider", anywhere, *command(shop, elsewhere)[2:])
    project.configure([shop, files], max_wait=1)
    project.run(*arguments, status=3)

    files.fallback = content("%PDF", "application/pdf")
    project.configure([shop, files])
    project.run(*arguments)

    stored = books_in(project.export("items"))
    assert sorted((book["path"], len(book["files"])) for book in stored) == [
        ("/odes", 0),
        ("/urgent", 1),
    ]
