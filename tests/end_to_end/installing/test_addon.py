"""A project made by `scrapy startproject`, run with plain `scrapy`."""

import pytest

from tests.support.installed import ADDON_LINE, run, start_project
from tests.support.replies import page, rate_limited, robots

pytestmark = pytest.mark.usefixtures("site_packages")


def crawl(project, site, *options, status=0):
    url = f"url={site.url()}"
    return run(project, "scrapy", "crawl", "titles", "-a", url, *options, status=status)


def test_one_line_brings_the_promises(project, web):
    start_project(project, ADDON_LINE)
    busy = web.site({"/robots.txt": robots("User-agent: *"), "/": rate_limited(3600)})
    rules = robots("User-agent: *", "Disallow: /private")
    shop = web.site({"/robots.txt": rules, "/": page("Home", ["/a", "/private"]), "/a": page("A")})
    project.configure([busy, shop], max_wait=5)

    crawl(project, busy, status=3)
    # Other arguments make another crawl, which does not inherit the unfinished one.
    done = crawl(project, shop)

    assert busy.page_paths == ["/"]
    assert shop.paths == ["/robots.txt", "/", "/a"]
    assert min(shop.gaps) >= 1, "the template's DOWNLOAD_DELAY"
    assert "DEBUG" in done.stderr, "the project's LOG_LEVEL"
    assert len(project.export("items")) == 2


def test_a_mistake_is_one_line(project, web):
    start_project(project, ADDON_LINE + 'LOG_LEVEL = "WARNING"\n')
    project.write("treadlight.yaml", "max_wiat: 1")
    (line,) = crawl(project, web.site(), status=2).stderr.splitlines()
    assert line.startswith("treadlight: ") and "max_wiat: unknown key" in line


def test_a_project_without_the_add_on_is_left_alone(project, web, site_packages):
    # Its own `proxies` is no clash, and nothing of ours is imported.
    (site_packages / "proxies.py").touch()
    probe = "import atexit, sys\natexit.register(lambda: print('crawler' in sys.modules))\n"
    start_project(project, probe + ADDON_LINE.replace("0", "None") + "DOWNLOAD_DELAY = 0\n")
    assert crawl(project, web.site({"/": rate_limited(3600)})).stdout == "False\n"
    assert not project.state_dir.exists()

    with_entry_points = run(project, "scrapy").stdout
    (site_packages / "treadlight-0.dist-info/entry_points.txt").unlink()
    assert run(project, "scrapy").stdout == with_entry_points


def test_crawl_still_needs_a_project(project):
    assert "within a project" in run(project, "scrapy", "crawl", "titles", status=2).stdout
