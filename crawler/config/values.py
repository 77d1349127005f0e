"""The kinds of value that config keys take."""

import re
import ssl
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, ValidationInfo

from crawler.times import Window, in_utc, parse_window
from crawler.urls import masked, why_unfetchable

_SECONDS_IN = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d+\.?\d*(?:e-?\d+)?|\.\d+)\s*(ms|[smhd]?)")
_LONGEST_DURATION = 3650 * 86400


def parse_duration(value: object) -> float:
    """Seconds from `90`, `90s`, `15m`, `1h` or `2d`."""
    match = _DURATION.fullmatch(str(value).strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a duration: write seconds, or 90s, 15m, 1h, 2d")
    seconds = float(match[1]) * _SECONDS_IN[match[2]]
    if seconds > _LONGEST_DURATION:
        raise ValueError(f"{value!r} is longer than ten years")
    return seconds


def parse_since(text: str, now: datetime) -> datetime:
    """The moment that an age such as `2h` stands for, or an ISO date or time, in UTC by default."""
    with suppress(ValueError, OverflowError):
        return in_utc(datetime.fromisoformat(text))
    with suppress(ValueError):
        return now - timedelta(seconds=parse_duration(text))
    raise ValueError("is no time or age: write 2030-01-31, 2030-01-31T09:00 or 2h")


def with_home(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except RuntimeError:
        raise ValueError(f"{path} names no user's home folder; write ~/ for your own") from None


def _from_config_folder(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("holds a NUL; write a path with backslashes in single quotes")
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / with_home(path)


def _existing_file(path: Path) -> Path:
    try:
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    return path


def _certificates(path: Path) -> Path:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError:
        raise ValueError(f"{path} holds no certificate in PEM format") from None
    return path


def _fetchable(url: str) -> str:
    if re.search(r"\shttps?://", url):
        raise ValueError("holds several URLs; write them as a list: [first, second]")
    if reason := why_unfetchable(url.strip()):
        raise ValueError(f"{masked(url)!r} cannot be fetched: {reason}")
    return url.strip()


def _header_value(text: str) -> str:
    if not (text.strip() and text.isascii() and text.isprintable()):
        raise ValueError("must be one line of ASCII text")
    return text


def _redis_url(url: str) -> str:
    schemes = ("redis://", "rediss://", "redis+sentinel://", "rediss+sentinel://", "unix://")
    if url and not url.startswith(schemes):
        raise ValueError("write it like redis://:password@host:6379/0")
    return url


def _compiled(pattern: object) -> object:
    if pattern == "":
        raise ValueError("an empty pattern would match every URL")
    try:
        return re.compile(pattern) if isinstance(pattern, str) else pattern
    except (re.error, OverflowError, RecursionError) as error:
        hint = "; write .* for a glob's *, and \\? for a ?" if "to repeat" in str(error) else ""
        raise ValueError(f"{pattern!r} is not a regular expression: {error}{hint}") from None


def _country_code(text: str) -> str:
    if not re.fullmatch("[A-Za-z]{2}", text):
        raise ValueError(f"{text!r} is not a two-letter country code, such as DE")
    return text.upper()


def one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Duration = Annotated[float, BeforeValidator(parse_duration)]
PositiveDuration = Annotated[Duration, Field(gt=0)]
ConfigPath = Annotated[Path, AfterValidator(_from_config_folder)]
ExistingFile = Annotated[ConfigPath, AfterValidator(_existing_file)]
CaFile = Annotated[ExistingFile, AfterValidator(_certificates)]
Url = Annotated[str, AfterValidator(_fetchable)]
RedisUrl = Annotated[str, AfterValidator(_redis_url)]
Urls = Annotated[tuple[Url, ...], BeforeValidator(one_or_many)]
HeaderValue = Annotated[str, AfterValidator(_header_value)]
CountryCode = Annotated[str, AfterValidator(_country_code)]
Pattern = Annotated[re.Pattern[str], BeforeValidator(_compiled)]
Hours = Annotated[
    tuple[Annotated[Window, PlainValidator(parse_window)], ...], BeforeValidator(one_or_many)
]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(one_or_many)]
