"""Pages whose price is put in by script."""

import json

from tests.support.replies import content

SHOW_PRICE = """
fetch('/api' + location.pathname).then(r => r.json()).then(p => {
  document.querySelector('.price').textContent = '€' + p.amount;
});
"""
FOR_AN_HOUR = {"Cache-Control": "max-age=3600"}


def shell(scripts=("/app.js",), *, price="", inline="", headers=None):
    tags = "".join(f'<script src="{url}"></script>' for url in scripts)
    return content(
        "<!doctype html><html><head><title>Kettle</title></head><body><main><h1>Kettle</h1>"
        f'<div class="price">{price}</div><button>Add to cart</button></main>'
        f"{tags}<script>{inline}</script></body></html>",
        headers=headers,
    )


def script(code=SHOW_PRICE, headers=FOR_AN_HOUR):
    return content(code, "text/javascript; charset=utf-8", headers=headers)


def data(**values):
    return content(json.dumps(values), "application/json")


def scripted(api, **options):
    """A site's pages: a product at /, whose price comes from `api`."""
    return {"/": shell(**options), "/app.js": script(), "/api/": api}
