import pytest

from crawler.treadlight_entry.shadowing import PACKAGES
from tests.support.installed import ADDON_LINE, run, start_project

SCRIPT = ("python", "-c", "from treadlight_entry.script import main; main()", "status")


def refusal(project, *command):
    (line,) = run(project, *command, status=2).stderr.splitlines()
    return line


@pytest.mark.parametrize("name", PACKAGES)
def test_a_local_module_is_named_and_not_run(project, site_packages, name):
    module = project.write(f"{name}.py", "raise SystemExit(9)")
    assert f"`{name}` is shadowed by {module}; rename" in refusal(project, *SCRIPT)


def test_another_distribution_is_named(project, site_packages):
    for path, text in {
        "crawler/__init__.py": "",
        "rival-1.dist-info/METADATA": "Name: rival\nVersion: 1\n",
        "rival-1.dist-info/RECORD": "crawler/__init__.py,,\n",
    }.items():
        (site_packages / path).parent.mkdir(exist_ok=True)
        (site_packages / path).write_text(text)
    assert "crawler/__init__.py, from rival;" in refusal(project, *SCRIPT)

    start_project(project, ADDON_LINE)
    assert "from rival;" in refusal(project, "scrapy", "crawl", "titles")


def test_a_project_called_crawler_is_not_given_our_settings(project, site_packages):
    project.write("scrapy.cfg", "[settings]\ndefault = crawler.settings\n")
    (project.folder / "crawler").mkdir()
    package = project.write("crawler/__init__.py", "")
    assert f"shadows this project's {package}" in refusal(project, "scrapy", "list")
