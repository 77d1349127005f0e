import json


def test_every_sender_uses_the_default_pool_unless_the_domain_has_its_own(project, web, tinyproxy):
    sites = [web.catalogue(2) for _ in range(3)]
    default, own = tinyproxy(), tinyproxy()
    project.write("list.csv", "\n".join(["url", sites[1].url(), sites[2].url()]))
    project.configure(sites[:1], require_proxy=True, watchlist="list.csv")
    project.run("proxies", "import", project.write("all.txt", default.url), "--default")
    assert not project.import_proxies([own.url], sites[2]).stderr
    assert "the default pool has 1 usable proxy" in project.run("doctor").stdout
    assert [len(site.visits) for site in sites] == [1, 1, 1]
    assert project.run("proxies", "test").stdout.count("ok, HTTP") == 2
    project.crawl()
    peers = [{visit.peer for visit in site.visits} for site in sites]
    assert peers == [{default.outgoing}, {default.outgoing}, {own.outgoing}]
    listed = map(json.loads, project.run("proxies", "list", "--json").stdout.splitlines())
    used = {each["domain"]: each["is_default"] for each in listed if each["success_count"]}
    assert used == {sites[0].host: True, sites[1].host: True, sites[2].host: False}
    refused = project.run("proxies", "remove", "--default", "--go-direct", status=2)
    assert "require_proxy" in refused.stderr
    assert "not fetched" in project.run("proxies", "remove", "--all", "--default").stderr
    assert "it uses the default pool" in project.crawl("-a", "refresh=1", status=3).output
