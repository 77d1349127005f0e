import argparse

from crawler.command_base import BaseCommand
from crawler.commands._actions import add_action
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
            examples = (f"proxies {example}" for example in kind.examples)
            own = add_action(self, actions, name=name, summary=kind.summary, examples=examples)
            kind(self).add_arguments(own)
            own.add_argument("--json", action="store_true", help="print JSON Lines")

    def execute(self, opts: argparse.Namespace) -> ExitStatus | None:
        return _ACTIONS[opts.action](self).execute(opts)
