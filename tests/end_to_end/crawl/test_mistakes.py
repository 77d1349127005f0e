"""A user's mistake gets one line that names it, exit status 2, and changes nothing."""

import re

import pytest

CRAWL = ["crawl", "site"]
MISTAKES = {
    "unknown key": ("fetcher:\n  request_dealy: 1\n", CRAWL, ["treadlight.yaml", "request_delay"]),
    "broken yaml": ("fetcher: [\n", CRAWL, ["treadlight.yaml"]),
    "nothing to crawl": (None, CRAWL, ["url="]),
    "not a web url": (None, [*CRAWL, "-a", "url=ftp://shop.test/"], ["ftp://shop.test/"]),
    "missing url file": (None, [*CRAWL, "-a", "urls=absent.txt"], ["absent.txt"]),
    "unknown domain": (None, [*CRAWL, "-a", "domain=shop.test"], ["shop.test"]),
    "unknown spider": (None, ["crawl", "stie"], ["stie"]),
    "missing proxy list": (None, ["proxies", "import", "absent.txt"], ["absent.txt"]),
}


@pytest.mark.parametrize(("config", "arguments", "named"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_gets_one_line(project, config, arguments, named):
    if config:
        project.write("treadlight.yaml", config)
    [line] = project.run(*arguments, status=2).output.splitlines()
    assert [word for word in named if word not in line] == []
    assert not project.state_dir.exists()


def test_a_bad_proxy_line_is_named_without_its_password(project):
    project.write("list.txt", "http://127.0.0.1:8001\nhttp://user:hunter2@127.0.0.1:port\n")
    [line] = project.run("proxies", "import", "list.txt", status=2).output.splitlines()
    assert re.search(r"list\.txt\W+(line )?2", line)
    assert "hunter2" not in line


@pytest.mark.parametrize("url", ["http://me:hun/ter2@127.0.0.1/", "htp://me:hunter2@127.0.0.1/"])
def test_a_bad_site_url_is_named_without_its_password(project, url):
    project.write("urls.txt", url)
    outputs = [project.crawl("-a", way, status=2).output for way in (f"url={url}", "urls=urls.txt")]
    project.write("treadlight.yaml", f"fetcher: {{base_url: '{url}'}}")
    for output in [*outputs, project.crawl(status=2).output]:
        assert "***@127.0.0.1/" in output
        assert "ter2" not in output


def test_a_pool_for_a_mistyped_domain_is_pointed_out(project):
    domains = "domains: {eu.shop.test: {base_url: 'http://eu.shop.test/'}}"
    project.write("treadlight.yaml", domains)
    project.write("list.txt", "http://127.0.0.1:8001")
    importing = ("proxies", "import", "list.txt", "--domain")

    assert "did you mean eu.shop.test?" in project.run(*importing, "eu.shpo.test").stderr
    assert "no pool: eu.shop.test" in project.run("doctor", "--offline").stdout
    assert project.run(*importing, "shop.test").stderr == ""
