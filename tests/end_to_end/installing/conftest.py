import os
import tomllib

import pytest

from tests.support.paths import ROOT


@pytest.fixture
def site_packages(project, tmp_path):
    """The checkout's entry points as an install lays them out, first on the project's path."""
    folder = tmp_path / "site-packages"
    record = folder / "treadlight-0.dist-info"
    record.mkdir(parents=True)
    (folder / "treadlight_entry").symlink_to(ROOT / "crawler/treadlight_entry")
    (record / "METADATA").write_text("Name: treadlight\nVersion: 0\n")
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [f"{name} = {target}" for name, target in groups["scrapy.commands"].items()]
    (record / "entry_points.txt").write_text("\n".join(["[scrapy.commands]", *lines]))
    project.environment["PYTHONPATH"] = f"{folder}{os.pathsep}{ROOT}"
    return folder
