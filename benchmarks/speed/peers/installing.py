"""Installs the peers that are no dependency of treadlight into `.tools/`, at their first use."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.speed.web import ROOT, Unmeasurable

_TOOLS = ROOT / ".tools"
_CRAWLEE = "crawlee[parsel]==1.11.0"
_SPIDER_RS = "@spider-rs/spider-rs@0.0.157"
"""0.0.163 installs without its binary."""


def crawlee_python() -> str:
    venv = _TOOLS / "crawlee"
    python = str(venv / "bin" / "python")
    pip = [python, "-m", "pip", "--disable-pip-version-check", "install", "-qq", _CRAWLEE]
    _install(_CRAWLEE, venv, [sys.executable, "-m", "venv", "."], pip)
    return python


def spider_rs_script() -> str:
    """A copy beside `node_modules`, where Node looks for what it requires."""
    if not (shutil.which("node") and shutil.which("npm")):
        raise Unmeasurable("spider-rs needs Node.js and npm: apt-get install npm")
    folder = _TOOLS / "spider-rs"
    npm = ["npm", "install", "--prefix=.", "--ignore-scripts", "--no-audit", _SPIDER_RS]
    _install(_SPIDER_RS, folder, npm, ["node", "-e", "require('@spider-rs/spider-rs')"])
    return str(shutil.copy(Path(__file__).with_name("spider_rs.js"), folder))


def _install(package: str, folder: Path, *steps: list[str]) -> None:
    installed = folder / "installed"
    if installed.exists() and installed.read_text() == package:
        return
    print(f"Installing {package} into {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    for step in steps:
        done = subprocess.run(step, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise Unmeasurable(f"{package} could not be installed:\n{done.stderr[-1500:]}")
    installed.write_text(package)
