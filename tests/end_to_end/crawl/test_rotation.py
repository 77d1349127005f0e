import base64
from urllib.parse import quote

import pytest

from tests.support.loopback import free_port
from tests.support.replies import HANG, HANG_UP, Reply, page

AWKWARD = "p@ss:/w%2Förd #?"


def peers(site):
    return [visit.peer for visit in site.visits]


def test_socks_with_any_password_for_http_and_https(web, project, microsocks):
    plain, secure = web.catalogue(3), web.catalogue(3, tls=True)
    one, two = microsocks("üser", AWKWARD), microsocks()
    project.configure([plain, secure], {"ca_file": str(web.ca_file)})
    project.import_proxies([one.url, two.url.replace("socks5", "socks5h")], plain, secure)
    project.crawl()
    for site in (plain, secure):
        assert peers(site) == [one.outgoing, two.outgoing] * 2 + [one.outgoing]


def test_logins_on_one_gateway_share_no_connection(web, project, tinyproxy):
    site, gateway = web.catalogue(12, tls=True), tinyproxy("user", "right")
    project.configure([site], {"ca_file": str(web.ca_file)})
    project.import_proxies([gateway.url, gateway.url.replace("right", "wrong")], site)
    project.crawl()
    attempts = project.export("attempts")
    assert {a["verdict"] for a in attempts if a["proxy_id"] == 1} == {"ok", "gone"}
    assert [a["verdict"] for a in attempts if a["proxy_id"] == 2] == ["proxy_error"] * 5


def test_cookies_stay_with_their_proxy_and_sticky_keeps_one(web, project, tinyproxy):
    def shop(visit):
        links = [f"/{n}" for n in range(6)]
        return page(links=links, headers={"Set-Cookie": f"seen_from={visit.peer}"})

    rotating, sticky = web.site(fallback=shop), web.site(fallback=shop)
    project.configure({rotating: {"keep_cookies": True}, sticky: {"sticky": True}})
    project.import_proxies([tinyproxy().url, tinyproxy().url], rotating, sticky)
    project.crawl()
    assert (len(set(peers(rotating))), len(set(peers(sticky)))) == (2, 1)
    for visit in rotating.visits[2:] + sticky.visits[1:]:
        assert visit.headers["Cookie"] == f"seen_from={visit.peer}"


def test_budgets_hold_across_runs_and_require_proxy_stops_a_bare_domain(web, project, tinyproxy):
    budgeted, bare = web.catalogue(9), web.catalogue(1)
    project.configure(
        {budgeted: {"max_requests_per_proxy_per_hour": 3}, bare: {}}, require_proxy=True
    )
    project.import_proxies([tinyproxy().url, tinyproxy().url], budgeted)
    for _ in range(2):
        output = project.crawl(status=3).output
        assert "3 requests this hour" in output and "pool is empty" in output
        assert (len(budgeted.visits), len(bare.visits)) == (6, 0)


def test_a_site_that_fails_burns_no_proxy_and_a_hanging_proxy_loses_no_page(
    web, project, tinyproxy
):
    failing = web.catalogue(4, {"/1": Reply(502), "/2": HANG, "/3": HANG_UP})
    healthy, hanging = web.catalogue(14), web.broken_proxy("hangs")
    working = [tinyproxy().url, tinyproxy().url]
    project.configure({failing: {"max_retries": 1}, healthy: {}}, {"timeout": 1})
    project.import_proxies(working, failing)
    project.import_proxies([hanging.origin, working[0]], healthy)
    output = project.crawl(status=3).output
    assert f"benched for {failing.host}" not in output
    assert f"benched for {healthy.host}" in output
    assert len(hanging.visits) == 5
    assert len(project.export("pages", "--domain", healthy.host)) == 15


def test_a_running_crawl_follows_its_pool(web, project, tinyproxy):
    site, old, new = web.catalogue(600), tinyproxy(), tinyproxy()
    project.configure([site], {"request_delay": 0.1})
    project.import_proxies([old.url], site)
    crawl = project.start("crawl", "site")
    crawl.wait_until(lambda: site.visits, "the first request")
    listing = project.write("new.txt", new.url)
    project.run("proxies", "import", listing, "--domain", site.host, "--replace")
    crawl.wait_until(lambda: peers(site)[-3:] == [new.outgoing] * 3, "the new proxy")
    assert set(peers(site)) == {old.outgoing, new.outgoing}


@pytest.mark.parametrize("key", [None, "a key for the test"])
def test_no_failure_shows_a_password(web, project, tinyproxy, microsocks, key):
    secret = "plant3d/ü@pw"
    login = f"user:{quote(secret, safe='')}@"
    faults = [web.broken_proxy(f).origin for f in ("hangs", "hangs up", "407", "502")]
    garbage = web.broken_proxy("407").origin
    addresses = [
        *faults,
        *(tinyproxy("user", "other").address, microsocks("user", "other").address),
        *(f"{scheme}://127.0.0.1:{free_port()}" for scheme in ("http", "socks5")),
        *(garbage.replace("http", scheme) for scheme in ("https", "socks5h")),
    ]
    sites = [web.catalogue(1), web.catalogue(1, tls=True)]
    if key:
        project.environment["TREADLIGHT_SECRET_KEY"] = key
    project.configure(sites, {"timeout": 0.2, "retry_backoff_base": 0})
    runs = [project.import_proxies([a.replace("://", f"://{login}") for a in addresses], *sites)]
    runs.append(project.crawl("-L", "DEBUG", status=3))
    runs += [project.run("export", "attempts"), project.run("proxies", "list", "--json")]
    assert all(address in runs[2].stdout for address in addresses)
    assert not any(site.visits for site in sites)

    files = [path for path in project.state_dir.rglob("*") if path.is_file()]
    assert not [path for path in files if path.stat().st_mode & 0o077]
    searched = [path.read_bytes() for path in files if key or "treadlight.db" not in path.name]
    for text in [*searched, *(run.output.encode() for run in runs)]:
        assert b"plant3d" not in text
        assert base64.b64encode(f"user:{secret}".encode())[:16] not in text
