import subprocess
import sys
from pathlib import Path

import pytest

from crawler.browser import installed
from crawler.browser.installed import find_chromium
from crawler.errors import BadInput
from tests.support.paths import ROOT


def test_the_setting_comes_before_the_path(tmp_path, monkeypatch):
    for name in ("google-chrome", "own"):
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_chromium(None) == tmp_path / "google-chrome"
    assert find_chromium(tmp_path / "own") == find_chromium(Path("own")) == tmp_path / "own"
    with pytest.raises(BadInput, match=r"`chromium` names .*missing', which is no program"):
        find_chromium(tmp_path / "missing")


def test_one_line_names_all_that_is_missing(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(installed, "find_spec", lambda _: None)
    with pytest.raises(BadInput, match=r"^.*treadlight\[browser\].*apt-get install chromium.*$"):
        find_chromium(None)


def test_playwright_is_not_imported_before_a_page_is_rendered():
    modules = ", ".join(f"crawler.browser.{name}" for name in ("chromium", "installed", "unwanted"))
    check = f"import sys, {modules}; print('playwright' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], cwd=ROOT) == b"False\n"
