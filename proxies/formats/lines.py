"""Reads one proxy from a line or from named values, and lists with a proxy on each line."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote

from proxies.formats import fields
from proxies.proxy import Proxy

logger = logging.getLogger(__name__)

_ADDRESS = r"(?P<host>\[[^\]]+\]|[^:@\s\[\]]+):(?P<port>\d+)"
_URL_LAYOUT = "user:pass@host:port"
LAYOUTS = {
    "host:port": re.compile(rf"{_ADDRESS}/?"),
    _URL_LAYOUT: re.compile(rf"(?P<user>[^:]*)(?::(?P<password>.*))?@{_ADDRESS}/?", re.S),
    "host:port:user:pass": re.compile(rf"{_ADDRESS}:(?P<user>[^:]*):(?P<password>.*)", re.S),
    "user:pass:host:port": re.compile(rf"(?P<user>[^:]*):(?P<password>.*):{_ADDRESS}", re.S),
}
_NO_VALUE = ("", "-", "n/a", "null", "none", "unknown")
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9]*)://")
_TRAILING_COMMENT = re.compile(r"\s#.*")
_LIKE_A_PROXY = re.compile(r"@|://|\d+\.\d+\.\d+\.\d|\.\w+\s*:|\]:|^\S+:\S")


def is_blank(line: str) -> bool:
    """Also a comment, a Markdown fence, and a spreadsheet's empty row."""
    return line.lstrip().startswith(("#", "//", "```")) or not line.strip().strip(',;|"\t ')


def is_title(line: str) -> bool:
    """Words, or column names. Anything like an address is a proxy, even if it is a bad one."""
    if all(fields.field_named(word) for word in re.split("[:@]", line)):
        return True
    is_words = " " in line or not re.search(r"[\d.]", line)
    return is_words and not _LIKE_A_PROXY.search(line)


def parse_lines(lines: list[str], layout: str | None, defaults: fields.Defaults) -> list[Proxy]:
    entries = [(n, _unquoted(line)) for n, line in enumerate(lines, 1) if not is_blank(line)]
    first = next((i for i, (_, line) in enumerate(entries) if not is_title(line)), 0)
    proxies = []
    for number, line in entries[first:]:
        with fields.located(f"line {number}"):
            entry = line if layout else _TRAILING_COMMENT.sub("", line).rstrip()
            proxies.append(parse_entry(entry, layout, defaults))
    for number, _ in entries[:first]:
        logger.warning("Line %d is not a proxy; it was taken for a title", number)
    return proxies


def parse_url(url: str) -> Proxy:
    """Raises ListError, which is a ValueError."""
    return parse_entry(url, None, fields.Defaults())


def parse_entry(text: str, layout: str | None, defaults: fields.Defaults) -> Proxy:
    scheme = _SCHEME.match(text)
    readings = _readings(text[scheme.end() :] if scheme else text, layout)
    name = _likeliest(readings, layout)
    proxy = readings[name]
    if scheme and name == _URL_LAYOUT:
        username, password = fields.read_login(_decoded(proxy.username), _decoded(proxy.password))
        proxy = replace(proxy, username=username, password=password)
    return replace(
        proxy,
        protocol=fields.read_protocol(scheme[1]) if scheme else defaults.protocol,
        provider=defaults.provider,
        country_code=defaults.country_code,
    )


def _readings(text: str, layout: str | None) -> dict[str, Proxy]:
    """Every layout that fits, with what it makes of the text."""
    readings, faults = {}, []
    for name, pattern in LAYOUTS.items():
        if layout in (None, name) or name == "host:port":
            try:
                if match := pattern.fullmatch(text):
                    readings[name] = _proxy_of(match.groupdict())
            except fields.ListError as fault:
                faults.append(fault)
    if faults and not readings:
        raise faults[0]
    return readings


def _proxy_of(parts: dict[str, str]) -> Proxy:
    username, password = fields.read_login(parts.get("user"), parts.get("password"))
    return Proxy(
        fields.read_host(parts["host"]), fields.read_port(parts["port"]), "http", username, password
    )


def _likeliest(readings: dict[str, Proxy], layout: str | None) -> str:
    if not readings:
        expected = layout or f"a URL or one of {', '.join(LAYOUTS)}"
        raise fields.ListError(f"expected {expected}; an IPv6 host goes in [brackets]")
    best = max(map(_host_likeness, readings.values()))
    names = [name for name, proxy in readings.items() if _host_likeness(proxy) == best]
    if len(names) > 1:
        raise fields.ListError(f"it could be {' or '.join(names)}; say which with --format")
    return names[0]


def _host_likeness(proxy: Proxy) -> int:
    """An address is nobody's user name, and a dotted name is likelier a host than one word is."""
    if ":" in proxy.host or proxy.host.replace(".", "").isdigit():
        return 2
    return int("." in proxy.host or proxy.host == "localhost")


def _decoded(text: str | None) -> str | None:
    with suppress(UnicodeError):
        return text and unquote(text, errors="strict")
    return text


def _unquoted(line: str) -> str:
    """A spreadsheet quotes a cell that holds a separator."""
    line = line.strip()
    return line[1:-1].replace('""', '"') if re.fullmatch('".*"', line) else line


def parse_record(values: Mapping[str, str], layout: str | None, defaults: fields.Defaults) -> Proxy:
    """A table's row or a JSON object. Its host may hold a whole line."""
    protocol, provider, country = (_given(values, f) for f in ("protocol", "provider", "country"))
    defaults = fields.Defaults(
        fields.read_protocol(protocol) if protocol else defaults.protocol,
        provider or defaults.provider,
        fields.read_country(country) if country else defaults.country_code,
    )
    if not (host := values.get("host", "").strip()):
        raise fields.ListError("it has no host")
    if port := values.get("port", "").strip():
        scheme, mark, host = host.rpartition("://")
        address = Proxy(fields.read_host(host), fields.read_port(port)).address.partition("://")[2]
        host = scheme + mark + address
    elif ":" not in host:
        raise fields.ListError("it has no port")
    proxy = parse_entry(host, layout, defaults)
    username, password = fields.read_login(
        values.get("username", "").strip(), values.get("password")
    )
    if password and not username:
        raise fields.ListError("it has a password but no user; name that column or key username")
    return proxy if username is None else replace(proxy, username=username, password=password)


def _given(values: Mapping[str, str], field: str) -> str | None:
    value = values.get(field, "").strip()
    return None if value.lower() in _NO_VALUE else value
