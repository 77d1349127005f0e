"""What a scripted site can answer. Anywhere a Reply fits, so does a function of the Visit."""

import gzip
from dataclasses import dataclass, field, replace

HTML = "text/html; charset=utf-8"


@dataclass(frozen=True)
class Reply:
    status: int | None = 200  # None closes the connection without a word
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    after: float = 0  # seconds to wait first
    raw: bytes | None = None  # sent as it is, in place of all the rest, before hanging up


HANG_UP = Reply(None)
HANG = Reply(None, after=600)


def raw(*lines, body=b""):
    return Reply(raw=b"\r\n".join([*lines, b"", body]))


def content(body, content_type=HTML, status=200, headers=None):
    body = body.encode() if isinstance(body, str) else body
    return Reply(status, body, {"Content-Type": content_type, **(headers or {})})


def page(title="A page", links=(), *, text="Some text.", head="", headers=None):
    anchors = " ".join(f'<a href="{link}">link</a>' for link in links)
    return content(
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><p>{text}</p>{anchors}</body></html>",
        headers=headers,
    )


def robots(*rules):
    return content("\n".join(["User-agent: *", *rules, ""]), "text/plain")


def redirect(location, status=302, headers=None):
    return Reply(status, headers={"Location": location, **(headers or {})})


def rate_limited(retry_after, status=429):
    return Reply(status, headers={"Retry-After": str(retry_after)})


def challenge(status=403):
    """A block page that only its body gives away."""
    return content(
        "<!doctype html><html><head><title>Just a moment...</title></head><body>"
        '<h1>Verify you are human</h1><form id="challenge-form"><div class="g-recaptcha"></div>'
        "</form><noscript>Enable JavaScript and cookies to continue</noscript>"
        "<script>window._cf_chl_opt={cType:'managed'}</script></body></html>",
        status=status,
    )


def gzipped(reply):
    headers = {**reply.headers, "Content-Encoding": "gzip"}
    return replace(reply, body=gzip.compress(reply.body), headers=headers)


def slow(reply, seconds):
    return replace(reply, after=seconds)


def with_etag(reply, etag):
    def answer(visit):
        if visit.headers["If-None-Match"] == etag:
            return Reply(304, headers={"ETag": etag})
        return replace(reply, headers={**reply.headers, "ETag": etag})

    return answer


def in_turn(*replies):
    """Each reply once, then the last for ever."""
    remaining = list(replies)
    return lambda visit: remaining.pop(0) if len(remaining) > 1 else remaining[0]
