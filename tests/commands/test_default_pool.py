import json


def test_every_sender_uses_the_default_pool_unless_the_domain_has_its_own(project, web, tinyproxy):
    sites = [web.catalogue(2) for _ in range(3)]
    default, own = tinyproxy(), tinyproxy()
    project.configure(sites, require_proxy=True)
    project.run("proxies", "import", project.write("all.txt", default.url), "--default")
    project.import_proxies([own.url], sites[2])
    assert "the default pool has 1 usable proxy" in project.run("doctor").stdout
    assert project.run("proxies", "test", "--default").stdout.count("ok, HTTP") == 1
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
