import re
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.paths import ROOT


def test_every_dependency_is_pinned_to_a_version_it_allows():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = re.findall(r"^([\w.-]+)==(\S+)$", (ROOT / ".ci/constraints.txt").read_text(), re.M)
    pins = {canonicalize_name(name): version for name, version in lines}
    for line in project["dependencies"] + project["optional-dependencies"]["dev"]:
        wanted = Requirement(line)
        pin = pins.get(canonicalize_name(wanted.name))
        assert pin and wanted.specifier.contains(pin), f"run `make pins`: {line}"


@pytest.mark.parametrize(
    "url", ["http://shop.test/?a=1&b=$c;d#e", 'http://shop.test/it\'s "$(shell echo x)" `echo y`']
)
def test_make_crawl_passes_the_url_as_text(tmp_path, url):
    shutil.copy(ROOT / "Makefile", tmp_path)
    recorder = tmp_path / "treadlight"
    recorder.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\" > arguments\n")
    recorder.chmod(0o755)
    already_set_up = ["--assume-old=.venv/has-runtime", "BIN=."]
    subprocess.run(["make", "crawl", *already_set_up, f"URL={url}"], cwd=tmp_path, check=True)
    assert (tmp_path / "arguments").read_text().splitlines() == [
        "crawl",
        "site",
        "-a",
        f"url={url}",
    ]
