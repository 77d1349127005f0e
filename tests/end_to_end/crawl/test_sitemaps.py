import gzip
from datetime import UTC, datetime

from tests.support.replies import content, page, robots


def listing(kind, *entries):
    tag = "sitemap" if kind == "sitemapindex" else "url"
    body = "".join(f"<{tag}><loc>{url}</loc><lastmod>{at}</lastmod></{tag}>" for url, at in entries)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{body}</{kind}>'.encode()


def test_sitemaps_from_robots_txt_by_name_or_at_the_usual_place(web, project):
    found, named, usual, outside = (web.site(fallback=page()) for _ in range(4))
    old = "2020-01-01"

    def publish(changed_at):
        paths = {"/changed": changed_at, "/same": old, "/private": old, "/same?utm_source=x": old}
        listed = [(found.url(path), at) for path, at in paths.items()] + [(outside.url(), old)]
        zipped = gzip.compress(listing("urlset", *listed))
        found.pages["/pages.xml.gz"] = content(zipped, "application/gzip")

    children = [
        (url, old) for url in (*map(found.url, ("/pages.xml.gz", "/index.xml")), outside.url())
    ]
    found.pages["/index.xml"] = content(listing("sitemapindex", *children), "application/xml")
    found.pages["/robots.txt"] = robots("Disallow: /private", f"Sitemap: {found.url('/index.xml')}")
    named.pages["/urls.txt"] = content(named.url("/a"), "text/plain")
    usual.pages["/sitemap.xml"] = content(listing("urlset", (usual.url("/b"), old)), "text/xml")
    adaptive = {"recrawl": {"min": "1h", "max": "1d"}}
    project.configure(
        {
            found: {"sitemap": True, "follow": False, **adaptive},
            named: {"sitemap": named.url("/urls.txt"), "start_urls": []},
            usual: {"sitemap": True},
        }
    )
    publish(old)
    project.crawl()
    wanted = {
        *map(found.url, ("/", "/changed", "/same")),
        named.url("/a"),
        usual.url(),
        usual.url("/b"),
    }
    assert {row["url"] for row in project.export("pages")} == wanted
    assert found.paths.count("/robots.txt") == 1 and not outside.visits

    found.visits.clear()
    publish(datetime.now(UTC).isoformat())
    project.crawl()
    assert found.paths == ["/index.xml", "/pages.xml.gz", "/changed"]
