"""The parser of one action of a command that has several, such as `proxies import`."""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterable

from scrapy import commands


def add_action(
    command: commands.ScrapyCommand,
    actions: argparse._SubParsersAction[argparse.ArgumentParser],
    *,
    name: str,
    summary: str,
    examples: Iterable[str],
) -> argparse.ArgumentParser:
    parser = actions.add_parser(
        name,
        help=summary,
        description=summary,
        epilog="examples:" + "".join(f"\n  treadlight {example}" for example in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    # Scrapy's options, without defaults, which would overwrite those given before the action.
    first = len(parser._actions)
    commands.ScrapyCommand.add_options(command, parser)
    for option in parser._actions[first:]:
        option.default = option.help = argparse.SUPPRESS
        if option.dest == "loglevel":
            option.type, option.choices = str.upper, logging.getLevelNamesMapping()
    return parser
