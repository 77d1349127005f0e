import pytest

from crawler import __version__


@pytest.mark.parametrize("arguments", [(), ("--help",)])
def test_without_a_command_it_lists_them(project, arguments):
    listing = project.run(*arguments).stdout
    assert "treadlight <command>" in listing and "scrapy <command>" not in listing
    assert "\n  demo " in listing and "\n  genspider " in listing


def test_an_unknown_command_is_one_line(project):
    (line,) = project.run("crwal", status=2).output.splitlines()
    assert line.startswith("treadlight: unknown command 'crwal' (did you mean crawl?)")


def test_version(project):
    assert project.run("--version").stdout == f"treadlight {__version__}\n"
