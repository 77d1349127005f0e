"""Pages beyond a limit are skipped with a reason: no crash, no retry, no endless crawl."""

import pytest

from tests.support.replies import Reply, content, gzipped, page, redirect

LONG_PATH = "/" + "x" * 3000


@pytest.fixture(scope="module")
def crawl(shared_web, crawl_together):
    def small(first):
        return shared_web.catalogue(2, {"/1": first}), {"max_body_size": "100KB"}

    links = page(links=["/photo.jpg", "/manual.pdf", LONG_PATH, "/2"])
    trap = {"/": page(links=["again/"]), "/robots.txt": Reply(404)}
    return crawl_together(
        large=small(page(text="word " * 40_000)),
        bomb=small(gzipped(page(text=" " * 50_000_000))),
        binary=small(content(b"\x89PNG\r\n\x1a\n" + bytes(500), "image/png")),
        links=shared_web.catalogue(2, {"/": links}),
        trap=shared_web.site(trap, fallback=page(links=["again/"])),
    )


@pytest.mark.parametrize("name", ["large", "bomb", "binary"])
def test_an_unwanted_body_is_asked_for_once_and_not_stored(crawl, name):
    site = getattr(crawl, name)
    assert sorted(site.page_paths) == ["/", "/1", "/2"]
    assert crawl.pages(site).keys() == {"/", "/2"}


@pytest.mark.parametrize("name", ["large", "bomb"])
def test_the_log_names_the_limit_that_a_body_passed(crawl, name):
    url = getattr(crawl, name).url("/1")
    assert "max_body_size" in str([line for line in crawl.project.log_lines() if url in str(line)])


def test_links_to_binary_files_and_overlong_urls_are_not_requested(crawl):
    assert crawl.links.page_paths == ["/", "/2"]


def test_a_path_that_repeats_itself_ends_with_a_reason(crawl):
    assert crawl.trap.page_paths == ["/" + "again/" * depth for depth in range(4)]
    assert "repeats" in crawl.output


def test_no_limit_causes_a_traceback(crawl):
    assert "Traceback" not in crawl.output


def test_redirects_that_loop_or_leave_http_lead_nowhere(web, project):
    private = project.write("private.html", "<title>Private</title>")
    site = web.catalogue(3, {"/1": redirect("/1"), "/2": redirect(private.as_uri())})
    project.configure([site])

    run = project.crawl(status=None)

    assert run.process.returncode in (0, 3)
    assert "Traceback" not in run.output
    assert len(site.visits_to("/1")) <= 21
    assert sorted(row["title"] for row in project.export("pages")) == ["Home", "Item 3"]
