"""Which of Scrapy's response classes a body gets."""

from scrapy.http import Headers, HtmlResponse, Response, TextResponse
from scrapy.responsetypes import responsetypes


def response_class(url: str, headers: Headers, body: bytes) -> type[Response]:
    """As Scrapy decides, but sooner for HTML and for a 304."""
    content_type = headers.get(b"Content-Type") or b""
    if content_type.startswith(b"text/html"):
        return HtmlResponse
    if not content_type and not body:
        return TextResponse
    return responsetypes.from_args(headers, url, None, body)
