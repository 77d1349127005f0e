import pytest

from tests.support.replies import challenge, in_turn, page, redirect, robots

SPIDER = """
import scrapy

class Titles(scrapy.Spider):
    name = "titles"
"""


@pytest.fixture
def site(web, project):
    site = web.site(
        {
            "/robots.txt": robots("Disallow: /private"),
            "/": redirect("/1"),
            "/1": in_turn(challenge(200), page("Odes")),
        }
    )
    project.configure([site], {"request_delay": 0.05})
    return site


@pytest.mark.parametrize(
    "command",
    [
        ["fetch"],
        ["shell", "-c", "response.css('title::text').get()"],
        ["parse", "--spider=site", "-c", "parse"],
    ],
    ids=lambda command: command[0],
)
def test_a_debugging_command_is_as_polite_as_a_crawl(project, site, command):
    run = project.run(*command, site.url())

    assert "Odes" in run.stdout
    assert "Traceback" not in run.output
    assert site.paths == ["/robots.txt", "/", "/1", "/1"]
    assert min(site.gaps) >= 0.05
    assert len(project.export("attempts")) == 4


def test_fetch_says_why_it_got_nothing(project, site):
    run = project.run("fetch", site.url("/private"), status=3)
    assert "robots.txt" in run.stderr
    assert site.page_paths == []


@pytest.mark.parametrize("command", ["fetch", "view", "parse", "shell"])
def test_a_malformed_url_gets_one_line_without_its_password(project, command):
    [line] = project.run(command, "http://me:hun/ter2@127.0.0.1/", status=2).output.splitlines()
    assert "http://***@127.0.0.1/ cannot be fetched" in line


def test_the_shell_opens_and_closes_without_a_url(project):
    assert project.run("shell", "-c", "6 * 7").stdout == "42\n"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (None, "no such Python file"),
        ("answer = 42", "defines no spider"),
        ("\nimport no_such_module", "site.py:2: ModuleNotFoundError"),
    ],
)
def test_runspider_explains_a_bad_file_in_one_line(project, source, said):
    if source:
        project.write("site.py", source)
    [line] = project.run("runspider", "site.py", status=2).stderr.splitlines()
    assert said in line


@pytest.mark.parametrize("command", ["runspider", "fetch", "shell"])
def test_a_bad_config_gets_one_line(project, site, command):
    target = project.write("titles.py", SPIDER) if command == "runspider" else site.url()
    project.write("treadlight.yaml", "fetcher: {request_delay: soon}")
    [line] = project.run(command, target, status=2).stderr.splitlines()
    assert "request_delay" in line
