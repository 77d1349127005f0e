import argparse

from crawler.command_base import BaseCommand
from crawler.commands._cached import storage_at
from crawler.errors import BadInput


class Command(BaseCommand):
    summary = "Show a URL's history, its next visit, and what holds it up"
    arguments = "URL [options]"
    examples = ("why https://shop.example/tea",)

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="with no scheme, https://")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.diagnosis.why.case import Case
        from crawler.diagnosis.why.history import history
        from crawler.diagnosis.why.holds import holds, next_visit
        from crawler.monitoring.words import one_line
        from crawler.urls import why_unfetchable, with_scheme, without_credentials

        url = with_scheme(opts.url)
        if reason := why_unfetchable(url):
            raise BadInput(f"that URL cannot be fetched: {reason}")
        case = Case(self, without_credentials(url))
        sections = {
            "Domain": [f"{case.domain}, {case.condition.state}: {case.condition.reason}"],
            "Next visit": [next_visit(case)],
            "Held by": [*holds(case)] or ["nothing"],
            **history(case, storage_at(self, case.options.cache_dir)),
        }
        print(one_line(case.url))
        for heading, lines in sections.items():
            for number, line in enumerate(lines):
                print(f"  {'' if number else heading:<12}{one_line(line)}")
