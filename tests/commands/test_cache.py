import json

from crawler.cache.entry import cache_key
from crawler.cache.files import FileStorage
from crawler.cache.policy import new_entry
from crawler.cache.storage import Put


def test_stats_and_clear_cover_every_cache_folder(project):
    project.write("treadlight.yaml", "domains: {shop.example: {cache_dir: own}}")
    entry = new_entry("https://shop.example/", 200, [], b"tea", 0)
    storages = [
        FileStorage(f, 10**6) for f in (project.state_dir / "cache", project.folder / "own")
    ]
    for storage in storages:
        storage.apply([Put(cache_key(entry.url), entry)])

    rows = map(json.loads, project.run("cache", "stats", "--json").stdout.splitlines())
    assert [(row["entries"], row["oldest"]) for row in rows] == [
        (1, "1970-01-01T00:00:00+00:00")
    ] * 2
    assert "own: 1 page, " in project.run("cache", "stats").stdout
    assert project.run("cache", "clear").stdout.count("removed 1 page\n") == 2
    assert [storage.stats().entries for storage in storages] == [0, 0]


def test_an_unusable_folder_is_one_line(project):
    project.write("treadlight.yaml", "fetcher: {cache_dir: treadlight.yaml}")
    [line] = project.run("cache", "stats", status=1).stderr.splitlines()
    assert "check cache_dir" in line


def test_a_crawl_fills_the_cache_in_the_database(project, web, database_url):
    site = web.catalogue(3)
    project.configure([site], database_url=database_url, cache_storage="database")
    project.crawl()
    assert "4 from cache" in project.crawl().stderr
    assert len(site.page_paths) == 4
    assert not (project.state_dir / "cache").exists()
    assert json.loads(project.run("cache", "stats", "--json").stdout)["entries"] == 4
    assert "removed 4 pages" in project.run("cache", "clear").stdout
