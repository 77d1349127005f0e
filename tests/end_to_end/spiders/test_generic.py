import gzip

import pytest

from tests.support.replies import challenge, content, in_turn, page, robots


def sitemap(site, paths):
    urls = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    xml = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
    return content(gzip.compress(xml.encode()), "application/gzip")


@pytest.mark.parametrize("spider", ["rules", "sitemap"])
def test_scrapys_generic_spiders_get_the_promises(web, project, spider):
    paths = ["/1", "/2", "/3"]
    site = web.catalogue(3, {"/": page("Home", ["/shelf"]), "/shelf": page("Shelf", paths)})
    site.pages |= {
        "/2": in_turn(challenge(200), page("Item 2")),
        "/robots.txt": robots("Disallow: /3", f"Sitemap: {site.url('/sitemap.xml.gz')}"),
        "/sitemap.xml.gz": sitemap(site, paths),
    }
    project.configure([site], {"request_delay": 0.05})
    project.cap_learned_delay()

    modules = "SPIDER_MODULES=tests.end_to_end.spiders.samples.generic"
    project.run("crawl", spider, "-s", modules, "-a", f"url={site.url()}")

    titles = sorted(row["fields"]["title"] for row in project.export("items"))
    assert titles == ["Item 1", "Item 2"]
    assert "/3" not in site.paths
    assert min(site.gaps) >= 0.05
