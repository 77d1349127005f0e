"""What clients get. Only the fields named here can leave the server."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, Field

Item = TypeVar("Item")

_MEANINGS = {
    400: "The body cannot be read",
    401: "The token is missing or wrong",
    403: "A browser session wrote from another site",
    404: "The path names something that does not exist",
    409: "The present state does not allow it",
    413: "The body is too large",
    503: "The database cannot be used",
}


class Problem(BaseModel):
    """Why a request failed."""

    detail: str


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses}


class Domain(BaseModel):
    """A registered domain."""

    id: int
    domain_name: str
    is_active: bool = Field(description="False while an operator has it paused")
    is_pooled: bool = Field(description="It has had a pool, and so is never fetched directly")


class Resumed(Domain):
    """A domain whose own pause is lifted."""

    awaits_resume: list[str] = Field(
        description="Paused or halted domains above it. It is not crawled until they are resumed"
    )


class Proxy(BaseModel):
    """A stored proxy, without its password."""

    id: int
    proxy_url: str
    proxy_port: int
    proxy_protocol: str
    proxy_username: str | None
    provider: str | None
    country_code: str | None
    price_per_gb: float | None
    is_rotating: bool
    is_active: bool


class _Use(BaseModel):
    proxy_id: int
    proxy_url: str = Field(description="The host alone")
    proxy_port: int
    is_rotating: bool
    request_count: int = Field(description="Every request, whatever came of it")
    success_count: int
    failure_count: int = Field(description="Blamed on the proxy, unlike a site's 429 or 5xx")
    avg_response_time_ms: float | None
    last_used_at: datetime | None


class Assignment(_Use):
    """A proxy in a domain's pool."""

    is_active: bool = Field(description="False if benched, or disabled here or everywhere")
    priority: int


class ProxyStats(_Use):
    """How one proxy has done on a domain."""

    country_code: str | None
    success_rate: float | None = Field(description="Percent of all requests; null with none")


class PoolStats(BaseModel):
    """How each proxy in a domain's pool has done."""

    domain_id: int
    domain_name: str
    proxies: list[ProxyStats]


class Added(BaseModel):
    """How many entries were new."""

    added: int
    known: int = Field(description="Were there already, and were left alone")


class AddedUrl(BaseModel):
    """A start URL that was added here."""

    id: int
    url: str


class Attempt(BaseModel):
    """One request that was sent, and its result."""

    id: int
    url: str
    domain: str
    at: datetime
    worker: str
    proxy: str | None
    proxy_id: int | None
    try_number: int = Field(alias="try")
    status: int | None
    verdict: str
    error: str | None
    ms: int
    bytes: int


class Change(BaseModel):
    """A field of a page, a product or an item table's row that differed between two visits."""

    id: int
    url: str
    domain: str
    at: datetime
    name: str | None
    sku: str | None
    currency: str | None
    field: str
    old: str | None
    new: str | None
    table: str | None
    key: dict[str, str | int | bool] | None


class Alert(BaseModel):
    """An alert, open or resolved."""

    id: int
    kind: str
    subject: str
    message: str
    domain: str | None
    fired_at: datetime
    resolved_at: datetime | None


class Page(BaseModel, Generic[Item]):
    """One page of a log, newest first."""

    items: list[Item]
    next_before: int | None = Field(description="`before` for the next page; null on the last")
