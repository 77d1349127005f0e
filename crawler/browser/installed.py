"""Whether this machine can render. Importing this needs neither Playwright nor Chromium."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from crawler.errors import BadInput

_USUAL_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "chromium-headless-shell",
    "chrome-headless-shell",
)


def find_chromium(setting: Path | None) -> Path:
    """The program that `setting` names, or else the one on PATH. Playwright must be there too."""
    names = [str(setting.expanduser())] if setting else _USUAL_NAMES
    found = next(filter(None, map(shutil.which, names)), None)
    missing = []
    if find_spec("playwright") is None:
        missing.append("Playwright (pip install 'treadlight[browser]')")
    if not found and setting:
        missing.append(
            f"Chromium, and `chromium` names {str(setting)!r}, which is no program"
            " (correct that, or apt-get install chromium and leave it out)"
        )
    elif not found:
        missing.append("Chromium (apt-get install chromium, or set `chromium` to its path)")
    if missing or not found:
        raise BadInput(f"rendering needs {' and '.join(missing)}")
    return Path(found).absolute()
