"""Scrapy's headers as lines, which is how the parts without Scrapy take them."""

from scrapy import Request
from scrapy.http import Response

from crawler.transport.interface import decoded_lines


def raw_lines(message: Request | Response) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, values in message.headers.items() for value in values]


def header_lines(response: Response) -> list[tuple[str, str]]:
    """With each name in lower case."""
    return decoded_lines(raw_lines(response))


def joined_headers(response: Response) -> dict[str, str]:
    """By name in lower case, with commas between the values of a repeated one."""
    return dict(decoded_lines((k, b", ".join(values)) for k, values in response.headers.items()))
