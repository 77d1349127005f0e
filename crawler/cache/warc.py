"""Cache entries as a WARC 1.1 archive."""

from collections.abc import Iterable
from datetime import UTC, datetime
from http.client import responses
from io import BytesIO
from typing import BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from crawler import __version__
from crawler.cache.entry import CacheEntry

_INFO = {
    "software": f"treadlight/{__version__}",
    "format": "WARC File Format 1.1",
    "description": "From an HTTP cache: bodies are decompressed, and cookies are left out",
}


def write_warc(out: BinaryIO, entries: Iterable[CacheEntry], *, compressed: bool) -> int:
    """Returns the number of responses."""
    writer = WARCWriter(out, gzip=compressed, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", _INFO))
    count = 0
    for entry in entries:
        fetched = datetime.fromtimestamp(entry.fetch_time, UTC)
        record = writer.create_warc_record(
            entry.url,
            "conversion" if entry.is_rendered else "response",  # No server has sent the first.
            payload=BytesIO(entry.body),
            length=len(entry.body),
            http_headers=None if entry.is_rendered else _head(entry),
            warc_content_type=entry.headers.get("content-type", "") if entry.is_rendered else "",
            warc_headers_dict={"WARC-Date": f"{fetched:%Y-%m-%dT%H:%M:%S.%fZ}"},
        )
        writer.write_record(record)
        count += not entry.is_rendered
    return count


def _head(entry: CacheEntry) -> StatusAndHeaders:
    headers = [*entry.header_lines, ("content-length", str(len(entry.body)))]
    status = f"{entry.status} {responses.get(entry.status, '')}"
    return StatusAndHeaders(status, headers, protocol="HTTP/1.1")
