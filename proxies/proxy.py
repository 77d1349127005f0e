from dataclasses import dataclass, field
from urllib.parse import quote

PROTOCOLS = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Proxy:
    """One proxy. Its password shows in no string form."""

    host: str
    port: int
    protocol: str = "http"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    provider: str | None = field(default=None, compare=False)
    country_code: str | None = field(default=None, compare=False)
    id: int = field(default=0, compare=False)
    """Its row in the database; 0 until it is stored."""
    is_rotating: bool = field(default=False, compare=False)
    """A gateway that takes a new exit for each connection."""
    authorization: str | None = field(default=None, repr=False)
    """A Proxy-Authorization header, sent in place of the login. A pool's proxies have none."""

    @property
    def address(self) -> str:
        """`scheme://host:port`, the form used in logs and exports."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.protocol}://{host}:{self.port}"

    @property
    def url_with_login(self) -> str:
        """For an HTTP client alone: it holds the password."""
        if self.username is None:
            return self.address
        login = f"{quote(self.username, safe='')}:{quote(self.password or '', safe='')}"
        return self.address.replace("://", f"://{login}@")

    @property
    def is_socks(self) -> bool:
        return self.protocol.startswith("socks")

    def relays(self, url: str) -> bool:
        """Whether it sends the request on itself, and opens no tunnel."""
        return not self.is_socks and url[:5].lower() == "http:"

    def __str__(self) -> str:
        return self.address
