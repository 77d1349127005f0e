"""Swagger UI at /docs. FastAPI's own page has an inline script and loads the rest from a CDN."""

from fastapi import FastAPI
from starlette.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

from crawler.admin.middleware import POLICY

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>treadlight API</title>
<link rel="icon" href="/docs/swagger/favicon.png">
<link rel="stylesheet" href="/docs/swagger/swagger-ui.css">
<div id="reference"></div>
<script src="/docs/swagger/swagger-ui-bundle.js"></script>
<script src="/docs/static/start.js"></script>
</html>
"""
# Swagger UI's icons are inside its style sheet.
_HEADERS = {"Content-Security-Policy": f"{POLICY}; img-src 'self' data:"}


def add_reference(app: FastAPI) -> None:
    app.add_api_route("/docs", _page, include_in_schema=False)
    app.mount("/docs/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/docs/static", StaticFiles(packages=[(__name__, "static")]))


async def _page() -> HTMLResponse:
    return HTMLResponse(_PAGE, headers=_HEADERS)
