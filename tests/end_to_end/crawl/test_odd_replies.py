from warcio.archiveiterator import ArchiveIterator

from crawler.client import Fetcher
from tests.support.project import QUICK
from tests.support.replies import Reply, page


def test_an_odd_byte_in_a_cookie_goes_back_as_it_came_or_not_at_all(web, project):
    cookies = {
        "Set-Cookie": ["town=K\xf6ln", "bell=a\x07b", "cup=" + "☕".encode().decode("latin-1")]
    }
    site = web.catalogue(4, {"/": page(links=["/1", "/2", "/3", "/4"], headers=cookies)})
    project.configure({site: {"sticky": True}})
    project.crawl()
    sent = site.visits[-1].headers["Cookie"].encode("latin-1")
    assert sorted(sent.split(b"; ")) == ["cup=☕".encode(), b"town=K\xf6ln"]


def test_a_refresh_header_is_followed_unless_it_reloads_or_leads_to_a_challenge(web, project):
    def refreshing(to):
        return page("Moved", headers={"Refresh": f"0; url={to}"})

    pages = {"/1": refreshing("/new"), "/2": refreshing("/2"), "/new": page("New")}
    site = web.catalogue(3, pages | {"/3": refreshing("/.well-known/sgcaptcha/")})
    project.configure([site], {"challenge_backoff": 0.01})
    project.cap_learned_delay()
    project.crawl(status=3)
    stored = {row["url"].removeprefix(site.origin) for row in project.export("pages")}
    assert stored == {"/", "/2", "/new"} and not site.visits_to("/.well-known/sgcaptcha/")
    with Fetcher(QUICK | {"cache_dir": project.folder / "cache"}) as fetcher:
        assert "New" in fetcher.fetch(site.url("/1")) and "Moved" in fetcher.fetch(site.url("/2"))


def test_repeated_headers_reach_the_cache_and_the_archive(web, project):
    front = page(links=["/1"], headers={"X-Robots-Tag": ["nofollow", "noarchive"]})
    site = web.catalogue(1, {"/": front})
    project.configure([site])
    for _ in range(2):
        project.crawl()
    assert site.page_paths == ["/"]
    project.run("export", "warc", "-o", "pages.warc")
    with (project.folder / "pages.warc").open("rb") as archive:
        (head,) = (each.http_headers for each in ArchiveIterator(archive) if each.http_headers)
    assert [v for name, v in head.headers if name == "x-robots-tag"] == ["nofollow", "noarchive"]


def test_a_crawl_takes_http2_through_tinyproxy(nginx, web, project, tinyproxy):
    project.configure([nginx], {"ca_file": str(web.ca_file), "concurrency": 2})
    project.import_proxies([tinyproxy().url], nginx)
    project.crawl()
    assert sorted(row["title"] for row in project.export("pages")) == ["/", "/1", "/2"]
    assert {protocol for protocol, _, _ in nginx.requests()} == {"HTTP/2.0"}


def test_a_server_that_retires_its_http2_connections_is_not_failing(nginx, web, project):
    starts = {"start_urls": [nginx.url(f"/{number}") for number in range(150)]}
    project.configure(
        {nginx: starts}, {"ca_file": str(web.ca_file), "concurrency": 16, "max_retries": 0}
    )
    assert "150 fetched" in project.crawl("-s", "AUTOTHROTTLE_ENABLED=0").output
    paths = [path for _, _, path in nginx.requests()]
    assert len(paths) == len(set(paths))


def test_a_redirect_to_nowhere_is_reported(web, project):
    project.configure([web.site({"/": Reply(302)})])
    assert "HTTP 302 with no Location" in project.crawl().output
