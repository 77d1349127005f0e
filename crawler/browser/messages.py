"""Requests and replies as the DevTools protocol writes them, to and from ours. Pure."""

import re
from base64 import b64decode, b64encode
from dataclasses import replace
from typing import Any

import w3lib.encoding

from crawler.browser.interface import Headers, Kind, Resource, Subrequest

Message = dict[str, Any]

_KINDS = {"Script": Kind.SCRIPT, "Stylesheet": Kind.STYLE, "XHR": Kind.DATA, "Fetch": Kind.DATA}
_NOT_SENT = re.compile(
    r"sec-ch-.*|user-agent|accept-encoding|host|content-length|connection|proxy-.*"
    r"|device-memory|dpr|viewport-width|rtt|downlink|ect"
)
_NOT_SERVED = frozenset(
    {"content-encoding", "content-length", "transfer-encoding", "content-disposition", "refresh"}
    | {"accept-ch", "critical-ch"}
)
_BLANK_IMAGE = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def headers_of(paused: Message) -> dict[str, str]:
    return {name.lower(): value for name, value in paused["request"]["headers"].items()}


def subrequest_of(paused: Message) -> Subrequest | None:
    """None for a sort of thing that is never fetched, such as an image or a prefetch."""
    request, headers = paused["request"], headers_of(paused)
    kind = _KINDS.get(paused["resourceType"])
    if paused["resourceType"] == "Other" and headers.get("accept") == "*/*":
        kind = Kind.SCRIPT  # A worker's. An icon asks for an image.
    if kind is None or "prefetch" in headers.get("sec-purpose", headers.get("purpose", "")):
        return None
    parts = request.get("postDataEntries", [])
    if any("bytes" not in part for part in parts):  # a stream, which Chromium does not show
        return None
    return Subrequest(
        kind=kind,
        url=request["url"],
        method=request["method"],
        headers=[pair for pair in headers.items() if not _NOT_SENT.fullmatch(pair[0])],
        body=b"".join(b64decode(part["bytes"]) for part in parts),
    )


def reply(status: int, headers: Headers, body: bytes = b"") -> Message:
    """The arguments of `Fetch.fulfillRequest`."""
    return {
        "responseCode": status,
        "responsePhrase": "OK" if status == 200 else "-",  # needed for a code that it does not know
        "responseHeaders": [
            {"name": name, "value": re.sub(r"[\0\r\n]", " ", value)}
            for name, value in headers
            if name not in _NOT_SERVED and _TOKEN.fullmatch(name)
        ],
        "body": b64encode(body).decode(),
    }


def allowing(paused: Message) -> Headers:
    """What lets a request to another origin go on. The site's own reply is still checked."""
    asked = headers_of(paused)
    return [
        ("access-control-allow-origin", asked.get("origin", "*")),
        ("access-control-allow-credentials", "true"),
        ("access-control-allow-methods", asked.get("access-control-request-method", "GET")),
        ("access-control-allow-headers", asked.get("access-control-request-headers", "")),
    ]


def blank_image(paused: Message) -> Message:
    """Pages wait for an image to load, or answer its failure by asking for another."""
    return reply(200, [("content-type", "image/gif"), *allowing(paused)], _BLANK_IMAGE)


def as_page(document: Resource) -> Resource:
    """Chromium takes an undeclared encoding for a legacy one, even if the bytes are UTF-8."""
    declared = dict(document.headers).get("content-type", "")
    media_type = "application/xhtml+xml" if "xhtml+xml" in declared.lower() else "text/html"
    if w3lib.encoding.http_content_type_encoding(declared):
        media_type += f";{declared.partition(';')[2]}"
    elif not w3lib.encoding.html_body_declared_encoding(document.body) and _is_utf8(document.body):
        media_type += "; charset=utf-8"
    others = [pair for pair in document.headers if pair[0] != "content-type"]
    return replace(document, status=200, headers=[*others, ("content-type", media_type)])


def _is_utf8(body: bytes) -> bool:
    try:
        body.decode()
    except UnicodeDecodeError:
        return False
    return True
