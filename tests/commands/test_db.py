def test_a_switch_of_database_is_refused_until_the_data_has_moved(
    project, web, tinyproxy, postgres
):
    site, proxy = web.catalogue(2), tinyproxy("me", "s3cret")
    project.configure([site])
    project.import_proxies([proxy.url], site)
    assert "Saved" in project.run("db", "backup", "saved.db").stdout
    url = postgres.new_database().replace("postgres@", "postgres:s3cret@")
    project.configure([site], database_url=url)
    senders = (["crawl", "site"], ["fetch", site.url()], ["proxies", "test"], ["doctor"])
    said = [project.run(*each, status=2).output for each in (*senders, ["serve", "--port=0"])]
    assert all("db copy" in each for each in said) and not site.visits
    said.append(project.run("db", "copy", "--to", url, status=2).output)
    assert "--from" in said[-1]
    said.append(project.run("db", "copy", "--from=sqlite:///saved.db", "--to", url).output)
    assert ["proxies", "1", "1"] in map(str.split, said[-1].splitlines())
    said.append(project.run("db", "backup", "again.db", status=2).output)
    assert "pg_dump" in said[-1] and "s3cret" not in "".join(said)
    project.crawl()
    assert {visit.peer for visit in site.visits} == {proxy.outgoing}
