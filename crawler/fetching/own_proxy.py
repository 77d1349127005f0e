"""The proxy of a request whose domain has no pool: its spider's own, or the environment's."""

import base64
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from crawler.errors import BadInput
from crawler.urls import host_of
from proxies.formats.fields import read_host, read_protocol
from proxies.proxy import Proxy

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


class ProxyVariables:
    """`http_proxy`, `https_proxy` and `no_proxy`, as Scrapy reads them."""

    def __init__(self, *, is_enabled: bool) -> None:
        found = getproxies() if is_enabled else {}
        self.by_scheme = {s: url for s, url in found.items() if s in ("http", "https")}
        self._is_exempt = lru_cache(maxsize=65536)(proxy_bypass)

    def for_url(
        self, url: str, authorization: str | None = None, encoding: str = "latin-1"
    ) -> Proxy | None:
        scheme = url.partition(":")[0].lower()
        if scheme not in self.by_scheme or self._is_exempt(host_of(url)):
            return None
        try:
            return read_proxy(self.by_scheme[scheme], authorization, encoding)
        except ValueError as error:
            raise BadInput(f"the variable {scheme}_proxy is no proxy's URL: {error}") from None


@lru_cache(maxsize=1024)
def read_proxy(url: str, authorization: str | None = None, encoding: str = "latin-1") -> Proxy:
    """A login in the URL comes before the Proxy-Authorization header. No ValueError quotes it."""
    scheme, _, rest = url.partition("://") if "://" in url else ("http", "", url)
    login, _, place = rest.rpartition("@")
    protocol = read_protocol(scheme)
    try:
        parts = urlsplit(f"//{place}")
        host, port = read_host(parts.hostname or ""), parts.port or _DEFAULT_PORTS[protocol]
    except ValueError:
        raise ValueError("its host or port is malformed") from None
    user, _, password = map(unquote, login.partition(":"))
    if user:
        authorization = basic_authorization(user, password, encoding)
    elif authorization and authorization.lower().startswith("basic "):
        with suppress(ValueError):
            user, _, password = base64.b64decode(authorization[6:]).decode(encoding).partition(":")
    return Proxy(host, port, protocol, user or None, password or None, authorization=authorization)


def basic_authorization(user: str, password: str, encoding: str = "utf-8") -> str:
    try:
        return f"Basic {base64.b64encode(f'{user}:{password}'.encode(encoding)).decode()}"
    except UnicodeError:
        raise ValueError(f"its login cannot be written in {encoding}") from None
