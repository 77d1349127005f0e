from __future__ import annotations

import argparse
from contextlib import suppress
from typing import TYPE_CHECKING

from crawler.command_base import BaseCommand
from crawler.errors import BadInput
from crawler.monitoring.words import plural
from crawler.urls import domain_name, masked, with_scheme

if TYPE_CHECKING:
    from crawler.db.control.forgetting import Target


class Command(BaseCommand):
    summary = "Stop watching URLs that were added by the API or the dashboard"
    arguments = "URL|DOMAIN [options]"
    examples = ("forget https://shop.example/p/1", "forget shop.example --delete")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("target", metavar="URL|DOMAIN", help="one URL, or all of a domain")
        parser.add_argument(
            "--delete", action="store_true", help="also delete its pages, products and history"
        )

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.control.forgetting import delete_rows, forget_added

        target = self._target(opts.target)
        name, kept_by = target.url or target.domain, self._what_keeps(target)
        if kept_by and opts.delete:
            raise BadInput(f"{name} is still in {kept_by}; remove it there first")
        forgotten = forget_added(self.database, target)
        deleted = delete_rows(self.database, target) if opts.delete else {}
        if forgotten:
            history = "" if opts.delete else " Its history stays; --delete removes that too."
            print(f"Forgot {plural(forgotten, 'added URL')} of {name}.{history}")
        if deleted:
            print(f"Deleted from {', '.join(f'{table}: {n:,}' for table, n in deleted.items())}.")
        if kept_by and forgotten:
            print(f"It is also in {kept_by}, and is watched until it is removed there.")
        elif kept_by:
            raise BadInput(f"{name} was not added by hand, but is in {kept_by}; remove it there")
        elif not (forgotten or deleted):
            nothing = "and nothing of it is stored" if opts.delete else "or is forgotten already"
            raise BadInput(f"{name} was not added by the API or the dashboard, {nothing}")

    def _target(self, written: str) -> Target:
        from crawler.db.control.forgetting import Target
        from crawler.db.control.orders import why_not_addable

        with suppress(ValueError):
            name = domain_name(written)
            if (domain := self.domains.of_host(name)) != name:
                raise BadInput(f"{name} is a part of {domain}; name that, or one URL")
            return Target(name)
        url = with_scheme(written)
        if reason := why_not_addable(url):
            raise BadInput(f"{masked(written)!r} is neither a domain nor a URL: {reason}")
        return Target(self.domains.of_url(url), url)

    def _what_keeps(self, target: Target) -> str | None:
        """The file that would have it visited again."""
        from crawler.config.url_list import urls_in
        from crawler.db.control.forgetting import listed_keys_leading_to
        from crawler.db.listings.sync import watchlist_of

        rows = watchlist_of(self.config).rows
        for row in rows:
            if target.covers(row.url):
                return f"the watchlist (row {row.line})"
        redirected = listed_keys_leading_to(self.database, target)
        for row in rows:
            if row.url_key in redirected:
                return f"the watchlist (row {row.line}, whose URL leads there)"
        options = self.domains.options(target.domain)
        seeds = (*options.first_urls, *(urls_in(options.urls_file) if options.urls_file else ()))
        is_crawled_whole = target.url is None and options.sitemap != ()
        return "the config" if is_crawled_whole or any(map(target.covers, seeds)) else None
