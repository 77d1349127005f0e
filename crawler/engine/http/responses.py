"""Which of Scrapy's response classes a body gets."""

from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes


def response_class(url: str, headers: Headers, body: bytes) -> type[Response]:
    """As Scrapy decides, but sooner for HTML."""
    if (headers.get(b"Content-Type") or b"").startswith(b"text/html"):
        return HtmlResponse
    return responsetypes.from_args(headers, url, None, body)
