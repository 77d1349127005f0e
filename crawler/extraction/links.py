"""From an href to the URL that a browser would ask for (WHATWG URL Standard)."""

import re
from collections.abc import Mapping
from functools import lru_cache
from ipaddress import IPv6Address
from urllib.parse import quote, unquote, urljoin

from w3lib.url import safe_url_string

from crawler.urls import (
    DEFAULT_PORTS,
    LONGEST_REFRESH,
    ascii_host,
    normalised,
    parse_refresh,
    why_unfetchable,
)

_LONGEST_HREF = 2**17
"""No server takes a longer one, and reading its parameters could take seconds."""
_SPACE_AND_CONTROLS = "".join(map(chr, range(33)))
_TABS_AND_NEWLINES = str.maketrans("", "", "\t\n\r")
_PATH_SAFE = "!$%&'()*+,/:;=@[]|"
_QUERY_SAFE = "!$%&'()*+,/:;=?@[\\]^`{|}"

# No dot segment, nothing to escape and no second host: most links, and they need no parsing.
_PLAIN_PATH = re.compile(
    r"(?:/(?![/.])[\w.~!$&'()*+,;=:@-]*)+(?:\?[\w.~!$%&'()*+,;=:@/?-]*)?", re.A
)
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.A | re.I)
_AUTHORITY = re.compile(r"(.*@)?(\[[0-9a-fA-F:.]+\]|[^:]+)(?::(?:0*([0-9]{1,5}))?)?")
_HOST = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*\.?")
_BINARY_EXTENSIONS = frozenset(
    """
    3gp 7z aac aiff apk avi avif bin bmp bz2 cab deb dll dmg doc docx eot eps epub exe flac flv
    gif gz heic ico img iso jar jpeg jpg m4a m4v mid mkv mobi mov mp3 mp4 mpeg mpg msi odg odp ods
    odt oga ogg ogv opus otf pdf pkg png pps ppt pptx ps psd rar rpm rtf svg svgz swf tar tgz tif
    tiff ttf wasm wav webm webp whl wma wmv woff woff2 xls xlsx xz zip zst
    """.split()  # noqa: SIM905
)


def resolve(href: str, base_url: str, encoding: str = "utf-8") -> str | None:
    """An absolute http(s) URL without its fragment, or None when the link leads to no such URL.

    `encoding` is the page's. A query is sent in it, and a path in UTF-8.
    """
    if len(href) > _LONGEST_HREF:
        return None
    try:
        if _PLAIN_PATH.fullmatch(href) and (base := _base(base_url)):
            return base[0] + href
        parts = _resolve(href, _base(base_url), encoding)
    except ValueError:
        return None
    return "".join(parts) if parts else None


def has_binary_extension(url: str) -> bool:
    path = url.partition("?")[0].partition("#")[0]
    stem, _, extension = path.partition(";")[0].rpartition(".")
    # Three slashes: in `https://example.zip` the dot is the host's.
    return extension.lower() in _BINARY_EXTENSIONS and stem.count("/") >= 3


_Parts = tuple[str, str, str]
"""Scheme with authority, path, and query with its question mark."""


@lru_cache(maxsize=64)
def _base(url: str) -> _Parts | None:
    try:
        return _resolve(url, None)
    except ValueError:
        return None


def _resolve(href: str, base: _Parts | None, encoding: str = "utf-8") -> _Parts | None:
    href = href.strip(_SPACE_AND_CONTROLS).partition("#")[0]
    if not href.isprintable():
        href = href.translate(_TABS_AND_NEWLINES)
    path, mark, query = href.partition("?")
    path, query = path.replace("\\", "/"), mark + _encoded_query(query, encoding)
    scheme = base_scheme = base[0].partition(":")[0] if base else ""
    if stated := _SCHEME.match(path):
        scheme, path = stated[1].lower(), path[stated.end() :]
    if scheme not in DEFAULT_PORTS:
        return None
    if base is None or scheme != base_scheme or path.startswith("//"):
        authority, _, path = path.lstrip("/").partition("/")
        return _root(scheme, authority), _clean_path(f"/{path}"), query
    if not path:
        return base[0], base[1], query or base[2]
    if not path.startswith("/"):
        path = base[1][: base[1].rfind("/") + 1] + path
    return base[0], _clean_path(path), query


def _encoded_query(query: str, encoding: str) -> str:
    if query.isascii() or encoding.startswith("utf"):  # A UTF-16 page sends UTF-8 too.
        return quote(query, _QUERY_SAFE)
    # A character that the encoding lacks goes as an escaped `&#N;`.
    sendable = "".join(c if c.encode(encoding, "ignore") else f"%26%23{ord(c)}%3B" for c in query)
    return quote(sendable, _QUERY_SAFE, encoding)


@lru_cache(maxsize=4096)
def _root(scheme: str, authority: str) -> str:
    parts = _AUTHORITY.fullmatch(authority)
    if not parts or int(parts[3] or 0) > 65535:
        raise ValueError(f"malformed authority: {authority}")
    credentials = quote(parts[1][:-1], "%:!$&'()*+,") + "@" if parts[1] else ""
    port = f":{parts[3]}" if parts[3] and int(parts[3]) != DEFAULT_PORTS[scheme] else ""
    return f"{scheme}://{credentials}{_host(parts[2])}{port}"


def _host(text: str) -> str:
    if text.startswith("["):
        return f"[{IPv6Address(text[1:].removesuffix(']'))}]"
    host = ascii_host(unquote(text)).lower()
    if not _HOST.fullmatch(host):
        raise ValueError(f"malformed host: {text}")
    return host


def _clean_path(path: str) -> str:
    path = quote(path, _PATH_SAFE)
    if "/." not in path and "/%2" not in path:
        return path
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept)


def redirect_target(url: str, headers: Mapping[str, str]) -> str | None:
    """Where a response's Location leads, if that can be fetched."""
    return _target(url, headers["location"]) if "location" in headers else None


def refresh_target(url: str, header: str, within: float = LONGEST_REFRESH) -> str | None:
    """Where a Refresh header leads in under `within` seconds, unless it only reloads the page."""
    delay, written = parse_refresh(header)
    target = _target(url, written) if written and delay < within else None
    return target if target and normalised(target) != normalised(url) else None


def _target(url: str, written: str) -> str | None:
    try:
        target = urljoin(url, safe_url_string(written.encode("latin-1")))
    except ValueError:
        return None
    return None if why_unfetchable(target) else target.partition("#")[0]
