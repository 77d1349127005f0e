"""A request as the frontier keeps it: JSON, without defaults. Nothing is pickled."""

import base64
import dataclasses
import json
import sys
from collections import Counter, OrderedDict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, Flag
from functools import reduce
from operator import attrgetter, eq
from typing import Any
from uuid import UUID

from itemadapter import ItemAdapter
from scrapy import Request, Spider
from scrapy.http.request import NO_CALLBACK
from w3lib.url import safe_url_string

from crawler.config.domains import Domains
from crawler.engine import keys
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.frontier.interface import QueueEntry
from crawler.politeness.ticket import Look, RobotsTicket, Ticket

_NEW_TICKET = Ticket()
_TICKET_DEFAULTS = asdict(_NEW_TICKET)
_ROBOTS_FIELDS = {
    "origin": "robots_of",
    "domain": "robots_domain",
    "wanted_at": "robots_wanted_at",
    "server_errors": "robots_failures",
}
# The `site` spider once queued its keys bare. A request whose own keys have these names is marked.
_ONCE_BARE = {
    key.removeprefix(keys.META_PREFIX): key
    for key in (
        keys.ANY_TYPE,
        keys.FED,
        keys.MODIFIED_AT,
        keys.REVISIT,
        keys.RULES_ONLY,
        keys.SITEMAP_ANCESTORS,
        keys.STEPS,
    )
}
_OWNS_BARE_KEYS = "owns_bare_keys"
_PASS_ONLY = "pass_only"
_SCRAPYS_META = {
    keys.IS_START,
    "depth",
    "download_latency",
    "download_slot",
    "download_timeout",
    "handle_httpstatus_list",
    "redirect_reasons",
    "redirect_times",
    "redirect_ttl",
    "redirect_urls",
}
_DEFAULTS = {"method": "GET", "encoding": "utf-8"}
_STORED_APART = {"url", "headers", "meta", "callback", "errback"}
_META_OF_ONE_ATTEMPT = {keys.FLIGHT, "download_latency"}
_dump = json.JSONEncoder(separators=(",", ":")).encode
_TAG = "__kind__"
_PLAIN = (str, int, float, bool, type(None))
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"pairs": dict, "Counter": Counter, "OrderedDict": OrderedDict}
_SCALARS: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    bytes: (lambda value: base64.b64encode(value).decode(), base64.b64decode),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    date: (date.isoformat, date.fromisoformat),
    timedelta: (lambda t: [t.days, t.seconds, t.microseconds], lambda parts: timedelta(*parts)),
    range: (lambda r: [r.start, r.stop, r.step], lambda parts: range(*parts)),
}
_READERS = {kind.__name__: read for kind, (_, read) in _SCALARS.items()}


def entry_for_url(url: str, domains: Domains, meta: Mapping[str, float]) -> QueueEntry:
    url = url if url.isascii() else safe_url_string(url)
    return QueueEntry(domains.of_url(url), key_of_url(url), dump_plain_get(url, meta=meta))


def dump_plain_get(url: str, **attributes: object) -> bytes:
    """For the default callback, at a tenth of the cost of making a Request first."""
    return _dump({"url": url, **attributes}).encode()


def cargo_of(request: Request) -> list[Any]:
    """The values that the spider has put in its `meta` and `cb_kwargs`."""
    own = (
        value
        for name, value in request.meta.items()
        if name != keys.FLIGHT
        and name not in _SCRAPYS_META
        and not str(name).startswith(keys.META_PREFIX)
    )
    return [*request.cb_kwargs.values(), *own]


def dump_request(request: Request, ticket: Ticket | None, spider: Spider) -> bytes:
    """Raises Unstorable, naming the field."""
    is_pass_only = not getattr(spider, "crawls_config", False) and cargo_of(request)
    data: dict[str, Any] = {_PASS_ONLY: 1} if is_pass_only else {}
    data["url"] = request.url
    for name in request.attributes:
        value = None if name in _STORED_APART else getattr(request, name)
        if value and value != _DEFAULTS.get(name):
            data[name] = to_data(value, name)
    for name in ("callback", "errback"):
        if (method := getattr(request, name)) not in (None, NO_CALLBACK):
            data[name] = _method_name(method, spider, name)
    if meta := {k: v for k, v in request.meta.items() if k not in _META_OF_ONE_ATTEMPT}:
        data["meta"] = to_data(meta, "meta")
        if not _ONCE_BARE.keys().isdisjoint(meta):
            data[_OWNS_BARE_KEYS] = True
    _refuse_proxy_password(request)
    if request.headers:
        data["headers"] = {
            name.decode("latin-1"): [value.decode("latin-1") for value in values]
            for name, values in request.headers.items()
        }
    if type(request) is not Request:
        if not type(request).__module__.startswith("scrapy."):
            _refuse_unless_rebuilt_alike(request)
        data["class"] = class_name(type(request), "the request")
    return _with(data, ticket or _NEW_TICKET)


def load_request(payload: bytes, spider: Spider) -> tuple[Request, Ticket]:
    data = json.loads(payload)
    ticket = load_ticket(data.pop("ticket", {}))
    data.pop(_PASS_ONLY, None)
    has_own_keys = data.pop(_OWNS_BARE_KEYS, False) or not getattr(spider, "crawls_config", False)
    if "meta" in data and not has_own_keys:
        data["meta"] = {_ONCE_BARE.get(key, key): value for key, value in data["meta"].items()}
    kind = Request
    if "class" in data:
        kind = find_class(data.pop("class"), lambda found: issubclass(found, Request))
    data = from_data(data)
    for name in ("callback", "errback"):
        if name in data:
            data[name] = getattr(spider, data[name])
    if "headers" in data:
        data["headers"] = {
            name.encode("latin-1"): [value.encode("latin-1") for value in values]
            for name, values in data["headers"].items()
        }
    return kind(**data), ticket


def with_ticket(payload: bytes, ticket: Ticket) -> bytes:
    """The request as it was queued, not as middlewares left it."""
    return _with(json.loads(payload), ticket)


def _with(data: dict[str, Any], ticket: Ticket) -> bytes:
    data.pop("ticket", None)
    if ticket != _NEW_TICKET:
        names = _ROBOTS_FIELDS if isinstance(ticket, RobotsTicket) else {}
        fields = asdict(ticket).items()
        data["ticket"] = {names.get(k, k): v for k, v in fields if v != _TICKET_DEFAULTS.get(k)}
    return _dump(data).encode()


def load_ticket(stored: dict[str, Any]) -> Ticket:
    own = {field: stored.pop(name) for field, name in _ROBOTS_FIELDS.items() if name in stored}
    if "looks" in stored:
        stored["looks"] = [Look(*each) for each in stored["looks"]]
    return RobotsTicket(**stored, **own) if own else Ticket(**stored)


def _method_name(method: Any, spider: Spider, field: str) -> str:
    name: str = getattr(method, "__name__", "")
    if getattr(spider, name, None) == method:
        return name
    if getattr(method, "__self__", None) is spider:  # Private, or renamed by a decorator.
        for kind in type(spider).__mro__:
            for name, function in vars(kind).items():
                if function is method.__func__:
                    return name
    raise Unstorable(f"{field} is not a method of the spider")


def _refuse_unless_rebuilt_alike(request: Request) -> None:
    """A subclass's `__init__` may take other arguments, or change what it is given."""
    state = attrgetter("url", "body", "meta", "cb_kwargs")
    with suppress(Exception):
        twin = request.copy()
        own = (getattr(each, "__dict__", {}) for each in (twin, request))
        if state(twin) == state(request) and eq(*own):
            return
    raise Unstorable(f"a {type(request).__name__} cannot be made anew from its fields")


def _refuse_proxy_password(request: Request) -> None:
    if "@" in str(request.meta.get("proxy")):
        field = "meta['proxy']"
    elif b"Proxy-Authorization" in request.headers:
        field = "headers['Proxy-Authorization']"
    else:
        return
    raise Unstorable(f"{field} holds a password")


class Unstorable(TypeError):
    """Names the field that cannot be stored as data."""


def to_data(value: Any, field: str) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, Enum):
        member = value.value if isinstance(value, Flag) else value.name  # Flags combine.
        return {_TAG: "enum", "class": class_name(kind, field), "value": member}
    if isinstance(value, str):
        return str(value)
    if kind is datetime and not isinstance(value.tzinfo, timezone | None):
        raise Unstorable(f"{field} holds a time whose zone is more than an offset")
    if kind in _SCALARS:
        return {_TAG: kind.__name__, "value": _SCALARS[kind][0](value)}
    if kind in _MAPPINGS.values():
        return _mapping_to_data(value, field)
    if kind is list or kind in _COLLECTIONS.values():
        members = [to_data(member, f"{field}[{n}]") for n, member in enumerate(value)]
        return members if kind is list else {_TAG: kind.__name__, "value": members}
    if ItemAdapter.is_item(value) and not isinstance(value, dict):
        fields = {name: to_data(v, f"{field}.{name}") for name, v in state_of(value).items()}
        return {_TAG: "item", "class": class_name(kind, field), "value": fields}
    raise Unstorable(f"{field} holds a {kind.__name__}")


def state_of(item: Any) -> dict[str, Any]:
    if not _is_record(type(item)):
        return dict(ItemAdapter(item))
    declared = ItemAdapter(item).field_names()
    fields = {name: getattr(item, name) for name in declared if hasattr(item, name)}
    return fields | getattr(item, "__dict__", {})


def _is_record(kind: type) -> bool:
    return dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__")


def _mapping_to_data(mapping: dict[Any, Any], field: str) -> Any:
    tag = type(mapping).__name__ if type(mapping) in (Counter, OrderedDict) else "pairs"
    if tag == "pairs" and all(type(key) is str and key != _TAG for key in mapping):
        return {key: to_data(value, f"{field}[{key!r}]") for key, value in mapping.items()}
    pairs = [[to_data(k, field), to_data(v, f"{field}[{k!r}]")] for k, v in mapping.items()]
    return {_TAG: tag, "value": pairs}


def from_data(data: Any) -> Any:
    if isinstance(data, list):
        return [from_data(member) for member in data]
    if not isinstance(data, dict):
        return data
    if _TAG not in data:
        return {key: from_data(value) for key, value in data.items()}
    kind, value = data[_TAG], data["value"]
    if kind == "item":
        fields = {name: from_data(member) for name, member in value.items()}
        return _item(find_class(data["class"], ItemAdapter.is_item_class), fields)
    if kind == "enum":
        enum = find_class(data["class"], lambda found: issubclass(found, Enum))
        return enum[value] if isinstance(value, str) else enum(value)
    if kind in _MAPPINGS:
        return _MAPPINGS[kind](dict(from_data(value)))
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](from_data(value))
    return _READERS[kind](value)


def _item(item_class: Any, fields: dict[str, Any]) -> Any:
    if not _is_record(item_class):
        return item_class(**fields)
    # Not through __init__: __post_init__ has already had its say on these values.
    item = object.__new__(item_class)
    for name, value in fields.items():
        object.__setattr__(item, name, value)
    return item


def class_name(kind: type, field: str) -> str:
    if "<locals>" in kind.__qualname__:
        raise Unstorable(f"{field} holds a {kind.__name__}, a class defined in a function")
    return f"{kind.__module__}:{kind.__qualname__}"


def find_class(name: str, is_expected: Callable[[type], bool]) -> Any:
    """Only among modules already imported, so that stored data can never run new code."""
    module, _, qualified = name.partition(":")
    found = reduce(lambda o, n: getattr(o, n, None), qualified.split("."), sys.modules.get(module))
    if not isinstance(found, type) or not is_expected(found):
        raise LookupError(f"the spider no longer has a class {name}")
    return found
