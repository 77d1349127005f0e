"""Tests of an installed copy. `.ci/wheel` names this file; the main suite does not collect it."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from crawler.treadlight_entry.shadowing import PACKAGES
from tests.support.installed import ADDON_LINE, run, start_project
from tests.support.paths import ROOT
from tests.support.replies import page


@pytest.fixture(autouse=True)
def without_the_checkout(project):
    del project.environment["PYTHONPATH"]


@pytest.mark.parametrize("package", PACKAGES)
def test_every_file_is_shipped(package):
    def files(root):
        found = (path for path in (root / package).rglob("[!.]*") if path.is_file())
        return {path.relative_to(root) for path in found if path.suffix != ".pyc"}

    assert files(Path(sysconfig.get_path("purelib"))) == files(ROOT)
    assert Path(package, "py.typed") in files(ROOT)


def test_it_crawls_and_serves_the_result(project, web):
    site = web.site({"/": page("Home", ["/a"]), "/a": page("A")})
    project.configure([site])
    run(project, "treadlight", "crawl", "site")
    assert site.page_paths == ["/", "/a"]

    command = [Path(sys.executable).with_name("treadlight"), "serve", "--port=0"]
    token = "a-token-for-this-test-only"
    environment = project.environment | {"TREADLIGHT_ADMIN_TOKEN": token}
    with subprocess.Popen(
        command, cwd=project.folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://\S+", server.stdout.readline())[0]
            request = Request(url, headers={"Authorization": f"Bearer {token}"})
            with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                assert site.host in response.read().decode()
        finally:
            server.kill()


def test_the_entry_points_reach_a_scrapy_project(project):
    start_project(project, ADDON_LINE)
    refused = run(project, "scrapy", "crawl", "nothing", status=2)
    assert "treadlight: cannot crawl 'nothing'" in refused.stderr


def test_the_script_reports_a_shadowed_crawler(project):
    project.environment["PYTHONPATH"] = str(project.write("crawler.py", "").parent)
    assert "`crawler` is shadowed" in run(project, "treadlight", "demo", status=2).stderr
