"""A shop whose pages are a production build of React, made from pinned packages when needed."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

from tests.support.replies import content, robots

_SHELL = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Shop</title>
<link rel="stylesheet" href="/assets/app.css"><script type="module" src="/assets/app.js"></script>
</head><body><div id="root"></div></body></html>"""
_TYPES = {".js": "text/javascript", ".css": "text/css"}


def price_of(number: int) -> str:
    return f"{20 + number % 400}.95"


def build(folder: Path) -> list[Path]:
    source = shutil.copytree(Path(__file__).parent / "react", folder / "react")
    for command in ("ci --ignore-scripts --no-audit --no-fund", "run build -- --log-level=error"):
        subprocess.run(["npm", "--silent", *command.split()], cwd=source, check=True)
    return sorted((source / "dist").iterdir())


def pages(assets: list[Path], products: int) -> dict[str, Any]:
    """What the site answers, by path."""
    for_ever = {"Cache-Control": "public, max-age=31536000, immutable"}
    found = {"/robots.txt": robots("Allow: /")}
    for asset in assets:
        body = asset.read_bytes()
        found[f"/assets/{asset.name}"] = content(body, _TYPES[asset.suffix], headers=for_ever)
    for number in range(products):
        product = {"name": f"Kettle {number}", "price": float(price_of(number))}
        found[f"/p/{number}"] = content(_SHELL)
        found[f"/api/p/{number}"] = content(json.dumps(product), "application/json")
    return found
