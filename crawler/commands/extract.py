from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from w3lib.url import file_uri_to_path, safe_url_string

from crawler.command_base import ONE_OFF_SETTINGS, BaseCommand
from crawler.errors import BadInput, ExitStatus
from crawler.urls import (
    host_of,
    is_address,
    masked,
    url_key,
    why_unfetchable,
    with_scheme,
    without_credentials,
)

if TYPE_CHECKING:
    from crawler.diagnosis.extract.sample import Sample


class Command(BaseCommand):
    requires_crawler_process = True
    default_settings = ONE_OFF_SETTINGS
    summary = "Show what is read from one page, and from where; try a selector"
    arguments = "URL|FILE [options]"
    examples = (
        "extract https://shop.example/tea",
        "extract https://shop.example/tea --field 'price=.now' --field 'seller=//a[@rel]'",
        "extract https://shop.example/api/tea --field 'price=json:pricing.current'",
        "extract https://shop.example/tea --render",
        "extract saved.html --url https://shop.example/tea --json",
    )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("page", metavar="URL|FILE", help="from the cache, if it is there")
        parser.add_argument(
            "--field",
            metavar="NAME=SELECTOR",
            action="append",
            default=[],
            help="CSS, XPath, json:PATH, regex:PATTERN or {css: …, type: …}, on top of the "
            "domain's fields; may be repeated",
        )
        parser.add_argument("--refresh", action="store_true", help="ask the site, not the cache")
        parser.add_argument(
            "--render",
            action="store_true",
            help="run the page's scripts, and say which JSON reply carried the price",
        )
        parser.add_argument("--url", help="for a FILE: the address that it was saved from")
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def execute(self, opts: argparse.Namespace) -> ExitStatus:
        from crawler.browser.installed import find_chromium
        from crawler.db.read.exports import listing_fields
        from crawler.diagnosis.extract.rendered_file import rendered_file
        from crawler.diagnosis.extract.report import PageReport
        from crawler.diagnosis.extract.selectors import given_rules, on_top

        given = given_rules(opts.field)
        if opts.render:
            find_chromium(self.config.chromium)
        path = self._path_in(opts.page)
        sample = self._of_file(path, opts) if path else self._of_url(opts)
        domain = self.domains.of_url(sample.url) if sample.url else None
        options = self.domains.options(domain) if domain else self.config.defaults
        options = options.model_copy(update={"fields": on_top(options.fields, given)})
        if path and opts.render:
            sample = rendered_file(sample, self.config, options)
        report = PageReport.of(sample, domain, options).with_price_reply(self.domains)
        if opts.json:
            stored = listing_fields(self.database, url_key(sample.url)) if sample.url else []
            print(report.as_json(stored))
        else:
            print("\n".join(report.lines()))
        return ExitStatus.WORK_LEFT if report.problem else ExitStatus.DONE

    def _path_in(self, typed: str) -> Path | None:
        """A file's name that is mistyped must not be asked for as a host."""
        from crawler.config.domains import public_suffixes

        if typed.startswith("file:"):
            return Path(file_uri_to_path(typed))
        if "://" in typed:
            return None
        url = with_scheme(typed)
        if os.path.exists(typed) or why_unfetchable(url):  # noqa: PTH110 (a long name would raise)
            return Path(typed)
        host = host_of(url)
        is_host = is_address(host) or public_suffixes()(host).top_domain_under_public_suffix
        return None if is_host or self.domains.configured_as(host) else Path(typed)

    def _of_file(self, path: Path, opts: argparse.Namespace) -> Sample:
        from crawler.diagnosis.extract.sample import from_file

        if opts.refresh:
            raise BadInput("--refresh is for a URL, and this is a file")
        url = opts.url and without_credentials(_checked(opts.url))
        options = self.domains.options(self.domains.of_url(url)) if url else self.config.defaults
        return from_file(path, url, options.max_body_size)

    def _of_url(self, opts: argparse.Namespace) -> Sample:
        from crawler.diagnosis.extract.fetching import from_site
        from crawler.diagnosis.extract.sample import from_cache

        if opts.url:
            raise BadInput("--url is for a FILE, and this is a URL")
        assert self.crawler_process is not None
        url = _checked(opts.page)
        cached = None if opts.refresh or opts.render else from_cache(self, url)
        return cached or from_site(
            self.crawler_process, url, refresh=opts.refresh, render=opts.render
        )


def _checked(typed: str) -> str:
    if reason := why_unfetchable(url := with_scheme(typed)):
        raise BadInput(f"{masked(typed)} cannot be fetched: {reason}")
    return safe_url_string(url).partition("#")[0]
