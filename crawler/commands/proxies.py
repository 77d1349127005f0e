import argparse
import logging

from scrapy import commands

from crawler.command_base import BaseCommand
from crawler.commands._proxies.changing import Assign, Disable, Enable, Import, Remove
from crawler.commands._proxies.reporting import List, Size
from crawler.commands._proxies.testing import Test
from crawler.errors import ExitStatus

_ACTIONS = {kind.name: kind for kind in (Import, List, Assign, Remove, Enable, Disable, Test, Size)}


class Command(BaseCommand):
    summary = "Manage proxy pools"
    arguments = f"{'|'.join(_ACTIONS)} [options]"
    examples = tuple(f"proxies {kind.examples[0]}" for kind in _ACTIONS.values())

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True, prog=parser.prog)
        for name, kind in _ACTIONS.items():
            examples = "".join(f"\n  treadlight proxies {example}" for example in kind.examples)
            own = actions.add_parser(
                name,
                help=kind.summary,
                description=kind.summary,
                epilog=f"examples:{examples}",
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
            kind(self).add_arguments(own)
            own.add_argument("--json", action="store_true", help="print JSON Lines")
            self._accept_global_options(own)

    def _accept_global_options(self, parser: argparse.ArgumentParser) -> None:
        """Add Scrapy's options without defaults, which would overwrite those before the action."""
        first = len(parser._actions)
        commands.ScrapyCommand.add_options(self, parser)
        for option in parser._actions[first:]:
            option.default = option.help = argparse.SUPPRESS
            if option.dest == "loglevel":
                option.type, option.choices = str.upper, logging.getLevelNamesMapping()

    def execute(self, opts: argparse.Namespace) -> ExitStatus | None:
        return _ACTIONS[opts.action](self).execute(opts)
