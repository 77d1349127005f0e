"""Gives `scrapy` our versions of its commands, in projects that enable the add-on.

Scrapy loads these entry points for every project in the environment. The others get the very
command that they would have had.
"""

import argparse
import os
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from scrapy.commands import ScrapyCommand
from scrapy.settings import BaseSettings
from scrapy.utils.conf import closest_scrapy_cfg
from scrapy.utils.project import ENVVAR, inside_project

from .shadowing import PACKAGES, exit_if_shadowed, is_ours, refuse

_ADDON = "crawler.addon.Treadlight"


@cache
def _addon_is_enabled() -> bool:
    # Scrapy has imported the project's settings by now.
    module = sys.modules.get(os.environ.get(ENVVAR, ""))
    addons = BaseSettings({"ADDONS": getattr(module, "ADDONS", None)}).getdict("ADDONS")
    if not any(_path_of(key) == _ADDON and order is not None for key, order in addons.items()):
        return False
    exit_if_shadowed()
    _exit_if_project_is_hidden()
    return True


def _path_of(addon: Any) -> str:
    return f"{addon.__module__}.{addon.__name__}" if isinstance(addon, type) else str(addon)


def _exit_if_project_is_hidden() -> None:
    """Scrapy puts a project last on the path, so one called `crawler` would get our settings."""
    name, config = os.environ[ENVVAR].partition(".")[0], closest_scrapy_cfg()
    if name in PACKAGES and config and (folder := str(Path(config).parent)) in sys.path:
        spec = PathFinder.find_spec(name, [folder])
        if spec and spec.origin and not is_ours(spec):
            refuse(
                f"its package `{name}` shadows this project's {spec.origin}; "
                "rename the project's, or run it in an environment without treadlight"
            )


@cache
def _plugins() -> dict[str, EntryPoint]:
    everyone = entry_points(group="scrapy.commands")
    return {point.name: point for point in everyone if point.module != __name__}


class _NeedsProject(ScrapyCommand):
    """Scrapy ignores `requires_project` on a command that comes from an entry point."""

    requires_crawler_process = False

    def short_desc(self) -> str:
        return "(only available from within a project)"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        print("This command is only available from within a project.")
        self.exitcode = 2


class _Choice:
    """Scrapy wants a class, and calls it. A subclass stands for the command of its name."""

    def __new__(cls) -> Any:
        name = cls.__name__.lower()
        if _addon_is_enabled():
            return import_module(f"crawler.commands.{name}").Command()
        if plugin := _plugins().get(name):
            return plugin.load()()
        command = import_module(f"scrapy.commands.{name}").Command
        return _NeedsProject() if command.requires_project and not inside_project() else command()


# The entry points in pyproject.toml.
Check, Crawl, Fetch, Parse, Runspider, Shell, View = (
    type(name, (_Choice,), {})
    for name in ("Check", "Crawl", "Fetch", "Parse", "Runspider", "Shell", "View")
)
