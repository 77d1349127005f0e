"""The keys of treadlight.yaml and their defaults. docs/config.md describes each."""

from contextlib import suppress
from decimal import Decimal
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import (
    BaseModel,
    BeforeValidator,
    ByteSize,
    ConfigDict,
    Field,
    SecretStr,
    field_validator,
    model_validator,
)

from crawler import __version__
from crawler.config import price_rules, values
from crawler.config.fields import FieldRules
from crawler.config.headers import Cookies, Headers, hash_of_visitor
from crawler.config.key_errors import did_you_mean, key_error
from crawler.config.markers import Markers, Selectors
from crawler.config.signing_key import AgentUrl, KeyFile
from crawler.config.tables import DICT, ClassName, Names, TypeName, check_table_name
from crawler.errors import BadInput
from crawler.urls import domain_name, host_and_parents, host_of, without_credentials

DEFAULT_USER_AGENT = f"treadlight/{__version__}"
_YES_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Section(BaseModel):
    """A part of the config. It refuses unknown keys, and takes an empty value as not given."""

    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        for key in given:
            if key not in cls.model_fields:
                raise key_error(f"unknown key{cls._advice(str(key))}", key)
        if given.get("ignore", ()) is None and issubclass(cls, Fetching):
            raise key_error("is empty; put quotes around a selector that starts with #", "ignore")
        return {key: value for key, value in given.items() if value is not None}

    @classmethod
    def _advice(cls, key: str) -> str:
        if cls in (Config, Alerts) and key in Fetching.model_fields:
            return "; it belongs under fetcher: or a domain"
        if cls in (Config, Fetching) and key in DomainOptions.model_fields:
            return "; it belongs under a domain"
        if cls in (Fetching, DomainOptions) and key in Config.model_fields:
            return "; it belongs at the top level"
        return did_you_mean(key, cls.model_fields)


class Recrawl(Section):
    """The bounds of a revisit interval, which shrinks for a page that changes and else grows."""

    min: values.PositiveDuration
    max: values.PositiveDuration

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise ValueError("min is longer than max")
        return self


DEFAULT_RECRAWL = Recrawl(min=3600, max=3600)


class Fetching(Section):
    """The `fetcher:` section: defaults that any domain may override."""

    base_url: values.Url | None = None
    user_agent: values.HeaderValue = DEFAULT_USER_AGENT
    request_delay: values.Duration = 3
    request_jitter: values.Duration = 1
    concurrency: int = Field(default=1, ge=1, le=1024)
    timeout: values.PositiveDuration = 30
    max_retries: int = Field(default=3, ge=0, le=20)
    retry_backoff_base: values.Duration = 1
    challenge_backoff: values.Duration = 30
    halt_cooldown: values.PositiveDuration = 900
    robots_unreachable: Literal["wait", "allow"] = "wait"
    cache_dir: values.ConfigPath | None = None
    cache_ttl: values.Duration = 86400
    strategy: Literal["lru", "health", "random", "geo"] = "lru"
    country: values.CountryCode | None = None
    sticky: bool = False
    require_proxy: bool = False
    max_requests_per_proxy_per_hour: int | None = Field(default=None, ge=1)
    max_body_size: ByteSize = Field(default=ByteSize(10 * 2**20), gt=0)
    verify_certificates: bool = True
    ca_file: values.CaFile | None = None
    hours: values.Hours = ()
    signature_key: KeyFile | None = None
    signature_agent: AgentUrl | None = None
    follow: values.Patterns | None = None
    """None follows every link, and no patterns follow none."""
    deny: values.Patterns = ()
    blocked_if: Markers = ()
    not_blocked_if: Markers = ()
    max_depth: int | None = Field(default=None, ge=0)
    max_pages: int | None = Field(default=None, ge=1)
    fields: FieldRules = Field(default_factory=dict)
    sitemap: values.Urls | None = ()
    """None takes those that robots.txt names."""
    recrawl: Recrawl | None = None
    stale_after: values.PositiveDuration | None = None
    headers: Headers = Field(default_factory=dict)
    keep_cookies: bool = False
    ignore: Selectors = ()
    confirm_changes: bool = False
    render: Literal["never", "auto", "always"] = "never"
    render_deny: values.Patterns = ()
    catalogue: bool | Literal["shopify", "woocommerce"] = False

    @field_validator("recrawl", mode="before")
    @classmethod
    def _fixed_or_adaptive(cls, value: Any) -> Any:
        if isinstance(value, dict | Recrawl):
            return value
        if not (seconds := values.parse_duration(value)):
            raise ValueError("should be greater than 0")
        return {"min": seconds, "max": seconds}

    @field_validator("render", mode="before")
    @classmethod
    def _always_or_never(cls, value: Any) -> Any:
        answer = _YES_NO.get(str(value).lower())
        return value if answer is None else "always" if answer else "never"

    @field_validator("catalogue", mode="before")
    @classmethod
    def _yes_no_or_platform(cls, value: Any) -> Any:
        written = str(value).lower()
        if written not in (*_YES_NO, "shopify", "woocommerce"):
            raise ValueError("should be true, false, shopify or woocommerce")
        return _YES_NO.get(written, written)

    @field_validator("follow", "sitemap", mode="before")
    @classmethod
    def _yes_or_no(cls, value: Any) -> Any:
        answer = _YES_NO.get(str(value).lower())
        return value if answer is None else None if answer else ()


class DomainOptions(Fetching):
    """One domain's section: what to crawl there, and any `fetcher:` key that it overrides."""

    start_urls: values.Urls = ()
    urls_file: values.ExistingFile | None = None
    cookies: Cookies = Field(default_factory=dict)

    @property
    def first_urls(self) -> tuple[str, ...]:
        return (self.base_url, *self.start_urls) if self.base_url else self.start_urls

    @property
    def carries_cookies(self) -> bool:
        """Whether the `site` spider does, from page to page."""
        return self.keep_cookies or self.sticky

    @property
    def visitor(self) -> str:
        """A hash of `headers` and `cookies`. A site may show each visitor another page."""
        return hash_of_visitor(self.headers, self.cookies)


class AlertKind(StrEnum):
    """What an alert can be about."""

    FEW_PROXIES = auto()
    FAILURES = auto()
    SLOW_PROXY = auto()
    HALTED = auto()
    LONG_PAUSE = auto()
    OVERDUE = auto()
    BROKEN_EXTRACTION = auto()
    MISSING_PRICES = auto()
    NO_WORKER = auto()
    PRICE_CHANGE = auto()


class PriceRule(Section):
    """One entry of `alerts.rules`: which events, and who is sent them."""

    when: price_rules.EventKinds = ()
    webhook: price_rules.Webhooks = ()
    notify: price_rules.AppriseUrls = ()
    domains: price_rules.DomainNames = ()
    percent: Annotated[Decimal, price_rules.Percent] = Field(default=Decimal(0), ge=0)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.when:
            raise ValueError(f"needs when:, with any of {', '.join(price_rules.EventKind)}")
        if not (self.webhook or self.notify):
            raise ValueError("needs a webhook: or notify: of its own")
        return self


class Alerts(Section):
    """The `alerts:` section: whom to notify, and the thresholds."""

    notify: Annotated[tuple[SecretStr, ...], BeforeValidator(values.one_or_many)] = ()
    ignore: Annotated[tuple[AlertKind, ...], BeforeValidator(values.one_or_many)] = ()
    check_every: values.PositiveDuration = 30
    min_active_proxies: int = Field(default=3, ge=0)
    max_failure_percent: float = Field(default=10, ge=0, le=100)
    failure_window: values.PositiveDuration = 900
    min_requests: int = Field(default=20, ge=1, le=100_000)
    slow_proxy: values.PositiveDuration = 5
    long_pause: values.PositiveDuration = 1800
    overdue_after: values.PositiveDuration = 1800
    min_broken_pages: int = Field(default=1, ge=1)
    no_worker_after: values.Duration = 300
    run_every: values.PositiveDuration | None = None
    price_change_percent: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    rules: tuple[PriceRule, ...] = ()


class TableOptions(Section):
    """One entry of `tables:`: which items get the table, and what tells its rows apart."""

    item: ClassName = DICT
    key: Names = ()
    columns: dict[str, TypeName] = {}
    ignore: Names = ()
    spider: Names = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.key or len(set(self.key)) < len(self.key):
            raise key_error("should name each field that tells the rows apart, once", "key")
        if self.item == DICT and not self.columns:
            raise ValueError("name a class under item:, or a dict's fields under columns:")
        return self


class Config(Section):
    """The whole config, with the defaults of `fetcher:` filled into each domain."""

    state_dir: values.ConfigPath = Field(default=Path(".treadlight"), validate_default=True)
    database_url: str | None = Field(default=None, repr=False)
    redis_url: values.RedisUrl | None = Field(default=None, repr=False)
    max_concurrency: int = Field(default=64, ge=1, le=10_000)
    readers: int | None = Field(default=None, ge=0, le=64)
    lease_timeout: values.Duration = Field(default=60, ge=1)
    max_wait: values.Duration = 600
    # Proxy budgets are worked out from the last hour's attempts.
    attempts_retention: values.Duration = Field(default=30 * 86400, ge=2 * 3600)
    evidence_retention: values.Duration = 90 * 86400
    evidence_max_size: ByteSize = Field(default=ByteSize(2**30), ge=0)
    cache_storage: Literal["files", "database"] | None = None
    cache_max_size: ByteSize = Field(default=ByteSize(2 * 2**30), gt=0)
    require_proxy: bool = False
    chromium: values.ConfigPath | None = None
    max_rendered_pages: int = Field(default=4, ge=1, le=64)
    watchlist: values.ConfigPath | None = None
    alerts: Alerts = Alerts()
    fetcher: Fetching = Fetching()
    domains: dict[str, DomainOptions] = {}
    tables: dict[str, TableOptions] = {}
    _redis_in_settings: bool = False

    @field_validator("tables")
    @classmethod
    def _valid_names(cls, tables: dict[str, TableOptions]) -> dict[str, TableOptions]:
        for name in tables:
            try:
                check_table_name(name)
            except ValueError as error:
                raise key_error(str(error), name) from None
        return tables

    @model_validator(mode="after")
    def _complete_domains(self) -> Self:
        if self.fetcher.cache_dir is None:
            self.fetcher = self.fetcher.model_copy(update={"cache_dir": self.state_dir / "cache"})
        if self.require_proxy:
            self.fetcher = self.fetcher.model_copy(update={"require_proxy": True})
        if self.fetcher.sitemap:
            raise key_error("a list of sitemaps belongs under a domain", "fetcher", "sitemap")
        named = _by_normal_name(self.domains)
        if base_url := self.fetcher.base_url:
            host = domain_name(host_of(base_url))
            name = next((n for n in host_and_parents(host) if n in named), None)
            own = named.get(name or "", DomainOptions())
            named[name or host.removeprefix("www.")] = own.model_copy(
                update={"start_urls": (*own.start_urls, base_url)}
            )
        self.domains = {name: self._with_defaults(own) for name, own in named.items()}
        _check_signing(self.fetcher, "fetcher")
        for name, options in self.domains.items():
            _check_signing(options, "domains", name)
        return self

    def _with_defaults(self, own: DomainOptions) -> DomainOptions:
        inherited = self.fetcher.model_fields_set - own.model_fields_set - {"base_url"}
        update = {key: getattr(self.fetcher, key) for key in inherited}
        return own.model_copy(update=update | {"headers": self.fetcher.headers | own.headers})

    @property
    def uses_redis(self) -> bool:
        return bool(self.redis_url) or self._redis_in_settings

    def note_redis_in_settings(self) -> None:
        self._redis_in_settings = True

    def refuse_as_output(self, path: Path, urls_file: Path | None = None) -> None:
        """Raises BadInput if writing to `path` would destroy a list of the config, or that one."""
        lists = [("the watchlist", self.watchlist), ("the list of URLs", urls_file)]
        lists += ((f"the urls_file of {name}", own.urls_file) for name, own in self.domains.items())
        for what, file in lists:
            with suppress(OSError):
                if file and path.samefile(file):
                    raise BadInput(f"{path} is {what} itself; give the output another name")

    @property
    def defaults(self) -> DomainOptions:
        """The options of a domain that the config does not name."""
        return self._with_defaults(DomainOptions())

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{quote(str(self.own_database))}"

    @property
    def own_database(self) -> Path:
        """The one that is used without `database_url`."""
        return self.state_dir / "treadlight.db"

    @property
    def request_log(self) -> Path:
        return self.state_dir / "logs" / "scraper.log"

    @property
    def sends_default_user_agent(self) -> bool:
        """Whether any domain gets the default, from which site owners cannot tell who crawls."""
        sections = self.domains.values() or [self.fetcher]
        return any(section.user_agent == DEFAULT_USER_AGENT for section in sections)

    @property
    def renders(self) -> bool:
        return any(each.render != "never" for each in (self.fetcher, *self.domains.values()))

    @property
    def caches_in_database(self) -> bool:
        return self.cache_storage == "database" if self.cache_storage else self.uses_redis

    @property
    def cache_dirs(self) -> list[Path]:
        sections = (self.fetcher, *self.domains.values())
        return sorted({section.cache_dir for section in sections if section.cache_dir})


def _check_signing(options: Fetching, *keys: str) -> None:
    if options.signature_key and not options.signature_agent:
        raise key_error("signature_key needs signature_agent, where its key is published", *keys)
    if options.signature_agent and not options.signature_key:
        raise key_error(
            "signature_agent needs signature_key; `treadlight keys new` makes one", *keys
        )


def _by_normal_name(domains: dict[str, DomainOptions]) -> dict[str, DomainOptions]:
    named: dict[str, DomainOptions] = {}
    for written, options in domains.items():
        try:
            name = domain_name(written)
        except ValueError as error:
            raise key_error(str(error), "domains", written) from None
        if name in named:
            raise key_error(f"{name} is listed twice", "domains", written)
        for url in (*options.first_urls, *(options.sitemap or ())):
            if name not in host_and_parents(domain_name(host_of(url))):
                problem = f"its URL {without_credentials(url)} is on another domain"
                raise key_error(problem, "domains", written)
        named[name] = options
    return named
