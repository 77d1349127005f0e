"""What clients send. No message quotes a value: any of them may hold a password."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crawler.db.control.orders import why_not_addable
from crawler.db.pools.names import MAX_PRIORITY
from crawler.urls import domain_name
from proxies.formats.fields import read_country, read_host, read_login
from proxies.proxy import Proxy
from proxies.standing import DEFAULT_PRIORITY

MAX_ID = 2**31 - 1
_MAX_ENTRIES = 10_000


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("it holds a control character")
    return text


def _domain(text: str) -> str:
    try:
        return domain_name(text)
    except ValueError:
        raise ValueError("write it like shop.example, with no scheme, port or path") from None


def _addable(url: str) -> str:
    if reason := why_not_addable(url):
        raise ValueError(reason)
    return url


Text = Annotated[str, Field(max_length=1000), AfterValidator(_printable)]
DomainName = Annotated[Text, AfterValidator(_domain)]
Id = Annotated[int, Field(ge=1, le=MAX_ID)]


class Body(BaseModel):
    """A request body, with strict types and no unknown fields."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class NewDomain(Body):
    """A domain to register."""

    domain_name: DomainName = Field(examples=["shop.example"])


class NewProxy(Body):
    """A proxy to add."""

    proxy_url: Annotated[Text, AfterValidator(read_host)] = Field(
        description="The host alone", examples=["proxy.example"]
    )
    proxy_port: int = Field(ge=1, le=65535, examples=[8080])
    proxy_protocol: Literal["http", "https", "socks5", "socks5h"] = "http"
    proxy_username: Text | None = None
    proxy_password: Text | None = Field(None, repr=False, json_schema_extra={"writeOnly": True})
    provider: Text | None = None
    country_code: Annotated[str, AfterValidator(read_country)] | None = Field(None, examples=["DE"])
    price_per_gb: float | None = Field(None, ge=0, le=1_000_000)
    is_rotating: bool | None = Field(None, description="It takes a new exit for each connection")

    def as_proxy(self) -> Proxy:
        username, password = read_login(self.proxy_username, self.proxy_password)
        return Proxy(
            host=self.proxy_url,
            port=self.proxy_port,
            protocol=self.proxy_protocol,
            username=username,
            password=password,
            provider=self.provider,
            country_code=self.country_code,
        )


class Rotation(Body):
    """Whether a proxy is a gateway that takes a new exit for each connection."""

    is_rotating: bool


class Priority(Body):
    """A proxy's rank in a pool."""

    priority: int = Field(ge=0, le=MAX_PRIORITY, description="Lowest goes first")


class NewAssignments(Body):
    """Proxies to put in a domain's pool."""

    proxy_ids: list[Id] = Field(min_length=1, max_length=_MAX_ENTRIES, examples=[[1, 2]])
    priority: int = Field(DEFAULT_PRIORITY, ge=0, le=MAX_PRIORITY, description="Lowest goes first")


class NewUrls(Body):
    """Start URLs to add."""

    urls: list[Annotated[str, AfterValidator(_addable)]] = Field(
        min_length=1, max_length=_MAX_ENTRIES, examples=[["https://shop.example/sale"]]
    )


class NewListings(Body):
    """URLs to watch."""

    urls: list[Annotated[str, Field(max_length=2000), AfterValidator(_addable)]] = Field(
        min_length=1, max_length=1000, examples=[["https://shop.example/kettle"]]
    )
    product: Annotated[str, Field(max_length=2000), AfterValidator(_printable)] | None = Field(
        None, description="Our code, new or known. With none, each URL is a product of its own"
    )
