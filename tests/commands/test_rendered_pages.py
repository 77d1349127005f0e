"""What the commands say of pages whose price is put in by script."""

import json

import yaml
from warcio.archiveiterator import ArchiveIterator

from tests.support.replies import content, rate_limited, robots
from tests.support.scripted_shop import data, script, scripted, shell
from tests.support.shop_pages import product

DRAW_LIST = """
fetch('/no/count');
document.write('<h1>Kettles</h1>' + '<p><a href="/">A kettle with a body of steel</a>'.repeat(5));
"""


def extracted(project, *arguments, status=0):
    return json.loads(project.run("extract", *arguments, "--json", status=status).stdout)


def test_extract_suggests_rendering_and_then_a_rule_that_needs_no_browser(web, project):
    site = web.site(scripted(data(amount="19.00", currency="EUR"), inline="fetch('/no/x')"))
    site.pages["/robots.txt"] = robots("Disallow: /no")
    project.write("list.csv", f"product,url\nKettle,{site.url()}\n")
    project.configure([], {"request_delay": 0.02}, watchlist="list.csv")
    project.crawl()
    assert project.run("why", site.url()).stdout.count("set `render: auto`") == 2
    assert "try --render" in project.run("extract", site.url()).stdout

    shown = project.run("extract", site.url(), "--render").stdout

    assert f"JSON reply to GET {site.url('/api/')}" in shown and "Caution" not in shown
    assert f"{site.url('/no/x')}: robots.txt forbids it" in shown and "/no/x" not in site.paths
    assert min(site.gaps) >= 0.019
    pasted = yaml.safe_load(shown.partition("with no browser:")[2])["domains"][site.host]
    project.configure({site: pasted})
    project.crawl()
    [read] = project.export("products")
    assert (read["url"], read["price"], read["currency"]) == (site.url("/api/"), "19.00", "EUR")


def test_the_commands_read_a_rendered_page_as_the_crawl_has(web, project):
    site = web.site(
        {
            **scripted(data(amount="19.00")),
            "/robots.txt": robots("Disallow: /no"),
            "/barred": shell(["/no/app.js"]),
            "/no/app.js": script(),
            "/static": product(),
            "/kettles": content(f"<script>{DRAW_LIST}</script>"),
        }
    )
    starts = [site.url(path) for path in ("/", "/barred", "/static", "/kettles")]
    own = {"render": "auto", "start_urls": starts, "recrawl": 0.001}
    project.configure({site: own})
    project.crawl(status=3)
    asked = len(site.paths)

    why = project.run("why", site.url("/barred")).stdout
    assert f"needs the script {site.url('/no/app.js')}: robots.txt forbids it" in why
    assert "not stored" in why and len(project.export("attempts")) == asked
    why = project.run("why", site.url("/kettles")).stdout
    assert "/no/count: robots.txt forbids it" in why and "rendered visit" not in why
    found = extracted(project, site.url())
    assert (found["from"], found["rendered"]) == ("cache", True)
    assert found["products"][0]["price"] == "19.00"

    project.configure({site: own | {"fields": {"heading": "h1"}}})
    assert "3 pages read again, 0 broken" in project.run("reextract").stdout
    kettle = next(each for each in project.export("products") if each["url"] == site.url())
    assert (kettle["price"], kettle["fields"]) == ("19.00", {"heading": "Kettle"})
    project.run("export", "warc", "-o", "all.warc")
    with (project.folder / "all.warc").open("rb") as file:
        kinds = [r.rec_type for r in ArchiveIterator(file) if b"19.00" in r.content_stream().read()]
    assert (kinds, len(site.paths)) == (["conversion"], asked)

    site.pages |= {"/api/": data(amount="17.00"), "/barred": product("5.00")}
    project.crawl("-a", "refresh=1")
    assert "rendered visit" not in project.run("why", site.url("/barred")).stdout
    [change] = project.export("changes")
    assert "€17.00" in project.run("evidence", str(change["id"]), "--body").stdout


def test_why_names_a_refusal_whose_retry_is_still_to_come(web, project):
    site = web.site(scripted(rate_limited(3600)))
    project.configure({site: {"render": "always"}}, max_wait=1)
    project.crawl(status=3)
    why = project.run("why", site.url()).stdout
    assert f"its last rendered visit: it needs the data {site.url('/api/')}" in why


def test_reextract_keeps_a_price_that_the_html_no_longer_shows(web, project):
    site = web.site({"/": product("10.00")})
    project.configure([site])
    project.crawl()
    site.pages["/"] = shell()
    project.crawl("-a", "refresh=1")
    project.configure({site: {"render": "auto", "fields": {"heading": "h1"}}})
    assert "1 left for a crawl to render" in project.run("reextract").stdout
    assert [each["price"] for each in project.export("products")] == ["10.00"]


def test_a_file_runs_its_own_scripts_and_fetches_nothing(web, project):
    site = web.site({"/app.js": script()})
    fill = "document.querySelector('.price').textContent = '€8.50'"
    project.write("whole.html", shell((), inline=fill).body.decode())
    project.write("part.html", shell().body.decode())
    assert extracted(project, "whole.html", "--render")["products"][0]["price"] == "8.50"
    found = extracted(project, "part.html", "--render", "--url", site.url(), status=3)
    assert site.url("/app.js") in found["problem"] and site.paths == []


def test_doctor_says_what_to_install(project):
    project.write("treadlight.yaml", "{chromium: nowhere, fetcher: {render: auto}}")
    assert "rendering needs Chromium" in project.run("doctor", "--offline", status=2).stdout
