from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.replies import Reply, in_turn, page, robots

FAULTY = Path(__file__).parent / "samples" / "faulty.py"
GIVEN_UP = ["/callback", "/pipeline", "/private"]


@pytest.fixture(scope="module")
def crawl(shared_web, shared_project):
    pages = dict.fromkeys([*GIVEN_UP, "/items", "/dropped", "/fine"], page())
    pages |= {"/once": Reply(500), "/later": in_turn(page(text="not ready"), page())}
    site = shared_web.site(
        {"/": page("Home", pages), "/robots.txt": robots("Disallow: /private"), **pages}
    )
    shared_project.configure([site])
    run = shared_project.run("runspider", FAULTY, "-a", f"url={site.url()}", status=3)
    return SimpleNamespace(
        site=site,
        output=run.output,
        stored=[row["fields"]["path"] for row in shared_project.export("items")],
        rejects=shared_project.export("rejects"),
    )


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/callback", "ValueError: the callback broke"),
        ("/pipeline", "RuntimeError: the pipeline broke"),
        ("/private", "ValueError: the errback broke"),
    ],
)
def test_a_mistake_gives_its_page_up_and_is_named(crawl, path, reason):
    start = f"Gave up on {crawl.site.url(path)}:"
    [line] = [line for line in crawl.output.splitlines() if start in line]
    assert reason in line


def test_only_pages_with_mistakes_are_kept_for_the_next_run(crawl):
    assert f"gave up on {len(GIVEN_UP)} pages" in crawl.output
    assert "/fine" in crawl.stored
    assert "/dropped" not in crawl.stored


def test_a_bad_item_is_set_aside_and_its_sibling_is_stored(crawl):
    assert [row["url"] for row in crawl.rejects] == [crawl.site.url("/items")] * 2
    reasons = str([row["reason"] for row in crawl.rejects])
    assert "'handle'" in reasons
    assert "'itself'" in reasons
    assert "Set aside 2 items" in crawl.output
    assert crawl.stored.count("/items") == 1


def test_dont_retry_sends_a_request_once(crawl):
    assert len(crawl.site.visits_to("/once")) == 1


def test_a_middleware_may_return_the_request_to_have_it_sent_again(crawl):
    assert len(crawl.site.visits_to("/later")) == 2
    assert crawl.stored.count("/later") == 1
