from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand
from crawler.errors import BadInput, TreadlightError
from crawler.monitoring.words import aligned, one_line, product_label

if TYPE_CHECKING:
    from crawler.db.sql.statements import AnyRow


class Command(BaseCommand):
    summary = "Show the visit behind a change, or with --body the page as it was"
    arguments = "ID [options]"
    examples = ("evidence 42", "evidence 42 --body > page.html")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("id", metavar="ID", type=int, help="from `treadlight export changes`")
        parser.add_argument("--body", action="store_true", help="print the page instead")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.read.evidence import body_by_hash, change_by_id, why_no_body

        with self.copy_if_read_only():
            change = change_by_id(self.database, opts.id)
            body = body_by_hash(self.database, change.content_hash) if change else None
        if change is None:
            raise BadInput(f"there is no change {opts.id}; `treadlight export changes` lists them")
        if not opts.body:
            print("\n".join(aligned([(k, one_line(v)) for k, v in _facts(change, body)])))
        elif body is None:
            raise TreadlightError(f"the page behind change {opts.id} is {why_no_body(change)}")
        else:
            _print_page(body)


def _facts(change: AnyRow, body: bytes | None) -> Iterator[tuple[str, str]]:
    from crawler.db.read.evidence import why_no_body

    unit = f" {change.currency}" if change.field == "price" and change.currency else ""
    yield "change", f"{change.field}: {change.old or 'nothing'} -> {change.new or 'nothing'}{unit}"
    if change.table_name:
        yield "row", change.name
    elif label := product_label(change.name, change.sku):
        yield "product", label
    yield "url", change.url
    yield "time", f"{change.at:%Y-%m-%d %H:%M:%S} UTC"
    if change.proxy_id is not None:
        yield "proxy", f"{change.proxy or 'id'} ({change.proxy_id})"
    else:
        yield "proxy", change.proxy or ("none, direct" if change.content_hash else "not recorded")
    if change.price_source:
        yield "price source", change.price_source
    if body is None:
        yield "page", why_no_body(change)
    else:
        yield "page", f"{len(body):,} bytes; `treadlight evidence {change.id} --body` prints it"
        yield "sha256", change.content_hash


def _print_page(body: bytes) -> None:
    """The very bytes, except to a terminal, which a site's control characters could steer."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(body)
        return
    from crawler.extraction.document import Document

    print("\n".join(map(one_line, Document(body, None).html.splitlines())))
