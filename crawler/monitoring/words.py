"""Numbers, times and tables as people read them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


def duration(seconds: float) -> str:
    for size, unit in _UNITS:
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 10 else f"{round(seconds, 2):g} s"


def plural(number: int, noun: str, several: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else several or noun + 's'}"


def size(count: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB"), (10**3, "kB")):
        if count >= unit:
            return f"{count / unit:,.1f} {name}"
    return f"{count} B"


def money(amount: float) -> str:
    return "< 0.01" if 0 < amount < 0.01 else f"{amount:,.2f}"


def percent(value: float) -> str:
    """Nearly all is never rounded up to all."""
    return f"{min(value, 99.9) if value < 100 else value:.1f}%"


def iso_time(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="milliseconds")


def one_line(text: str) -> str:
    """A site's text, unable to forge a line or steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def product_label(name: str | None, sku: str | None) -> str:
    """With the SKU, since variants often share a name."""
    name, sku = (name or "")[:200], sku and f"SKU {sku[:64]}"
    return f"{name} ({sku})" if name and sku else name or sku or ""


def from_now(moment: datetime, now: datetime) -> str:
    seconds = round((moment - now).total_seconds())
    return f"in {duration(seconds)}" if seconds > 0 else f"{duration(-seconds)} ago"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """A table's lines, never wrapped or cut, so that they can be searched."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def gone_note(field: str, new: str | None) -> str:
    """What follows a change, if it is a page's to 404 or 410."""
    return " (gone)" if field == "status" and new in ("404", "410") else ""
