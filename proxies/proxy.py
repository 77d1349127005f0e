from dataclasses import dataclass, field

PROTOCOLS = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True, slots=True)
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

    @property
    def address(self) -> str:
        """`scheme://host:port`, the form used in logs and exports."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.protocol}://{host}:{self.port}"

    @property
    def is_socks(self) -> bool:
        return self.protocol.startswith("socks")

    def __str__(self) -> str:
        return self.address
