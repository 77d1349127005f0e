"""What a URL belongs to, when two are the same, and which are not worth asking for."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from socket import inet_aton, inet_ntoa
from urllib.parse import urlsplit

import idna
from w3lib.url import canonicalize_url

MAX_URL_LENGTH = 2083
MAX_SEGMENT_REPEATS = 3
LONGEST_REFRESH = 11
"""Seconds. A page that stays up this long before moving on is there to be read."""

DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST_NAME = re.compile(r"[a-z0-9_]([a-z0-9_-]{0,62})(\.[a-z0-9_][a-z0-9_-]{0,62})*")
_MEANT_AS_SCHEME = re.compile(r"[\w+]*://|https?[:;/]/*", re.I)
_PERHAPS_A_SCHEME = re.compile(r"[\w+.-]*:/")
_SHORT_ORIGIN = re.compile(r"https?://[^/?#]{0,300}(?![^/?#])", re.I)
# Most URLs are already normal, and urlsplit and canonicalize_url are slow.
_PLAIN_ORIGIN = re.compile(r"https?://([a-z0-9.-]*[a-z0-9])(:(?!80/|443/)[1-9]\d*)?(?=/)", re.A)
_PLAINLY_NORMAL = re.compile(r"https?://[a-z0-9.-]*[a-z0-9](:(?!80/|443/)\d+)?/[\w./~-]*", re.A)
_PLAIN_QUERY = re.compile(r"[\w-]+=[\w.-]+(&[\w-]+=[\w.-]+)*", re.A)
_REFRESH = re.compile(r"""\s*([\d.]+)(?:\s*[;,]|\s)\s*(?:url\s*=\s*)?(['"]?)(.*)""", re.I | re.A)
# Only names that never select content: `ref`, `source`, `cid` and the like sometimes do.
_TRACKING = re.compile(
    r"(?:utm_\w+|(?:mtm|pk)_(?:campaign|source|medium|content|keyword|kwd|cid)|hsa_[a-z]+"
    r"|gclid|gclsrc|dclid|gbraid|wbraid|gad_source|gad_campaignid|srsltid|_ga|_gl"
    r"|fbclid|igshid|msclkid|yclid|ysclid|ttclid|twclid|li_fat_id|epik|irclickid|cjevent"
    r"|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|__hstc|__hssc|__hsfp|_kx|_openstat|s_kwcid|ef_id)=",
    re.I,
)


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_private_host(host: str) -> bool:
    """As far as its name tells: an address that is not public, or a name for the local network."""
    with suppress(OSError, ValueError):
        host = inet_ntoa(inet_aton(host))  # Clients take 127.1 and 0x7f.1 for addresses too.
    if is_address(host):
        address = ip_address(host)
        return not (getattr(address, "ipv4_mapped", None) or address).is_global
    name = host.rstrip(".")
    return "." not in name or name.endswith((".localhost", ".local", ".internal"))


def ascii_host(host: str) -> str:
    """As browsers spell it (UTS 46). Raises UnicodeError.

    The standard library's IDNA 2003 takes straße.de for strasse.de, which is another site.
    """
    if host.isascii():
        return host
    labels = idna.uts46_remap(host, std3_rules=False).split(".")
    return ".".join(x if x.isascii() else f"xn--{x.encode('punycode').decode()}" for x in labels)


def domain_name(text: str) -> str:
    """The one spelling of a domain or IP address. Raises ValueError for anything else."""
    name = text.strip().lower().rstrip(".")
    if is_address(name.strip("[]")):
        return str(ip_address(name.strip("[]")))
    try:
        name = ascii_host(name)
    except UnicodeError:
        name = ""
    if not _HOST_NAME.fullmatch(name):
        raise ValueError(
            f"{text!r} is not a domain: write it like shop.example, with no scheme, port or path"
        )
    return name


def host_of(url: str) -> str:
    if plain := _PLAIN_ORIGIN.match(url):
        return plain[1]
    return (urlsplit(url).hostname or "").rstrip(".")


def path_of(url: str) -> str:
    if plain := _PLAIN_ORIGIN.match(url):
        return url[plain.end() :].partition("#")[0].partition("?")[0]
    return urlsplit(url).path


def host_and_parents(host: str) -> Iterator[str]:
    """`a.b.example`, `b.example`, `example`. An IP address has no parents."""
    yield host
    if not host[-1:].isdigit():
        while host := host.partition(".")[2]:
            yield host


def origin_of(url: str) -> str:
    """Scheme, host and port: what one robots.txt covers (RFC 9309, section 2.3)."""
    if plain := _PLAIN_ORIGIN.match(url):
        return plain[0]
    parts = urlsplit(url)
    return _origin(parts.scheme, parts.netloc)


@lru_cache(maxsize=65536)
def _origin(scheme: str, netloc: str) -> str:
    parts = urlsplit(f"//{netloc}")
    host = (parts.hostname or "").rstrip(".")
    port = "" if parts.port in (None, DEFAULT_PORTS.get(scheme)) else f":{parts.port}"
    return f"{scheme}://[{host}]{port}" if ":" in host else f"{scheme}://{host}{port}"


def normalised(url: str) -> str:
    """The form in which URLs are compared, without tracking or fragment. They are sent as found."""
    if _PLAINLY_NORMAL.fullmatch(url):
        return url
    address, _, query = url.partition("?")
    if _PLAIN_QUERY.fullmatch(query) and _PLAINLY_NORMAL.fullmatch(address) and "/." not in address:
        pairs = sorted(query.split("&"), key=lambda pair: pair.split("="))
    else:
        parts = urlsplit(canonicalize_url(url))
        address, pairs = origin_of(url) + parts.path, parts.query.split("&")
    query = "&".join(pair for pair in pairs if not _TRACKING.match(pair))
    return f"{address}?{query}" if query else address


def parameters_of(url: str) -> set[str]:
    """Their names, as written."""
    return {pair.partition("=")[0] for pair in url.partition("?")[2].split("&") if pair}


def without_parameters(url: str, is_unwanted: Callable[[str, str], bool]) -> str:
    """`is_unwanted` gets a name and a value, as written. The rest keep their order and spelling."""
    address, _, query = url.partition("?")
    pairs = query.split("&")
    kept = [pair for pair in pairs if not is_unwanted(*pair.partition("=")[::2])]
    if len(kept) == len(pairs):
        return url
    return f"{address}?{'&'.join(kept)}" if kept else address


def url_key(url: str) -> str:
    """Names a page in the database, however its URL is spelled."""
    return hashlib.blake2b(normalised(url).encode(), digest_size=16).hexdigest()


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1) if "@" in url else url


def parse_refresh(header: str) -> tuple[float, str]:
    """The delay and the URL, as written, of a Refresh header (HTML Standard, section 7.8)."""
    if not (match := _REFRESH.match(header)):
        return 0, ""
    delay, quote, rest = match.groups()
    url = rest.partition(quote)[0] if quote else rest
    return float(delay.partition(".")[0] or 0), url.strip()


def with_scheme(typed: str) -> str:
    """A bare host means https. A mistyped scheme stays, or it would pass for the host."""
    typed = typed.strip()
    has_scheme = _MEANT_AS_SCHEME.match(typed) or _PERHAPS_A_SCHEME.match(typed)
    return typed if has_scheme else f"https://{typed}"


def masked(typed: str) -> str:
    """For a message. In a malformed URL, a password may run up to the last `@`."""
    before, _, after = typed.rpartition("@")
    scheme = found[0] if (found := _MEANT_AS_SCHEME.match(before)) else ""
    if ":" in before.removeprefix(scheme) and why_unfetchable(typed[:MAX_URL_LENGTH]):
        return f"{scheme}***@{after}"[:200]
    return without_credentials(typed)[:200]


def is_web(url: str) -> bool:
    return url[:6].lower().startswith(("http:", "https:"))


def why_unfetchable(url: str, *, any_length: bool = False) -> str | None:
    if (any_length or len(url) <= MAX_URL_LENGTH) and (origin := _SHORT_ORIGIN.match(url)):
        return _why_origin_unfetchable(origin[0])
    return _why_unfetchable(url)


def _why_unfetchable(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        return "its host or port is malformed"
    if parts.scheme not in DEFAULT_PORTS:
        return "it does not start with http:// or https://"
    if not host or host != host.strip() or not _is_host(host):
        return "it has no valid host"
    if len(url) > MAX_URL_LENGTH:
        return f"it is longer than {MAX_URL_LENGTH} characters"
    return None


_why_origin_unfetchable = lru_cache(maxsize=65536)(_why_unfetchable)


def _is_host(host: str) -> bool:
    try:
        domain_name(host)
    except ValueError:
        return False
    return True


def why_endless(url: str) -> str | None:
    """Relative links on a page that answers at any depth make paths like /a/b/a/b/a/b/a/b."""
    if url.count("/") - len("//") <= MAX_SEGMENT_REPEATS:
        return None
    segments = [segment for segment in path_of(url).split("/") if segment]
    if len(segments) > MAX_SEGMENT_REPEATS:
        segment, times = Counter(segments).most_common(1)[0]
        if times > MAX_SEGMENT_REPEATS:
            return f"its path repeats {segment!r} more than {MAX_SEGMENT_REPEATS} times"
    return None


def matches(patterns: Iterable[re.Pattern[str]], url: str) -> bool:
    """Against the whole URL, and against its path and query alone, so that `^/p/` works."""
    return any(pattern.search(url) or pattern.search(path_and_query(url)) for pattern in patterns)


def path_and_query(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}" if parts.query else parts.path
