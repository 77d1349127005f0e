"""Installs the server programs that tests use, where it can, and names those it cannot."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.paths import PACKAGES, ROOT, find

ON_CONDA_FORGE = {"postgresql", "redis-server"}


def missing_packages():
    return [package for program, package in PACKAGES.items() if find(program) is None]


@contextmanager
def services_kept_stopped():
    """Debian starts a server as it installs it, unless this hook says no."""
    hook = Path("/usr/sbin/policy-rc.d")
    if hook.exists():  # the administrator's own policy stands
        yield
        return
    hook.write_text("#!/bin/sh\nexit 101\n")
    try:
        hook.chmod(0o755)
        yield
    finally:
        hook.unlink()


def install_with_apt(packages):
    if not packages or os.geteuid() != 0 or not shutil.which("apt-get"):
        return
    print("Installing with apt:", *packages, flush=True)
    subprocess.run(["apt-get", "update", "-qq"])
    with services_kept_stopped():
        subprocess.run(
            ["apt-get", "install", "-qq", "--yes", "--no-install-recommends", *packages],
            env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        )


def install_with_micromamba(packages):
    packages = sorted(ON_CONDA_FORGE.intersection(packages))
    if not packages or not shutil.which("micromamba"):
        return
    print("Installing into .tools with micromamba:", *packages, flush=True)
    prefix = ROOT / ".tools"
    action = "install" if (prefix / "conda-meta").exists() else "create"
    options = ["--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge"]
    subprocess.run(["micromamba", action, *options, *packages])


def main():
    install_with_apt(missing_packages())
    install_with_micromamba(missing_packages())
    if missing := " ".join(missing_packages()):
        print(f"Tests that need these are skipped, and listed at the end: {missing}")
        print(f"To run them: sudo apt-get install {missing}")


if __name__ == "__main__":
    main()
