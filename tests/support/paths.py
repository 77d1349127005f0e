"""Where the checkout and the server programs are. Works before anything is installed."""

import os
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "postgres": "postgresql",
    "pgbouncer": "pgbouncer",
    "redis-server": "redis-server",
    "tinyproxy": "tinyproxy-bin",
    "microsocks": "microsocks",
    "nginx": "nginx",
    "chromium": "chromium",
}


def find(program):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [*debian, *os.get_exec_path(), "/usr/sbin", ROOT / ".tools" / "bin"]
    found = shutil.which(program, path=os.pathsep.join(map(str, folders)))
    return Path(found) if found else None
