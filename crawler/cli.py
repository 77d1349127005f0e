"""The `treadlight` command: Scrapy's command line with this project's settings, in any folder."""

import os
import pkgutil
import sys
from difflib import get_close_matches

from crawler import __version__, commands
from crawler.treadlight_entry.shadowing import exit_if_shadowed, refuse


def main() -> None:
    exit_if_shadowed()
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    name = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    if name is None:
        print(f"treadlight {__version__}" if "--version" in sys.argv else _usage())
        return
    if not _is_our_command(name) and name not in (known := _summaries()):
        guess = "".join(f" (did you mean {near}?)" for near in get_close_matches(name, known, 1))
        refuse(f"unknown command {name!r}{guess}; `treadlight` lists the commands")

    try:
        from scrapy.cmdline import execute

        execute()
    except KeyboardInterrupt:  # While modules load; a command handles its own.
        sys.exit("treadlight: interrupted")


def _is_our_command(name: str) -> bool:
    modules = pkgutil.iter_modules(commands.__path__)
    return not name.startswith("_") and any(module.name == name for module in modules)


def _summaries() -> dict[str, str]:
    from scrapy.utils.project import get_project_settings

    from crawler.engine.scrapy_private.internals import commands_in

    found = commands_in(get_project_settings())
    return {name: found[name].short_desc() for name in sorted(found)}


def _usage() -> str:
    ours = others = ""
    for name, summary in _summaries().items():
        line = f"  {name:<13} {summary}\n"
        if _is_our_command(name):
            ours += line
        else:
            others += line
    return (
        f"treadlight {__version__}\n\nusage: treadlight <command> [options]\n\n"
        f"commands:\n{ours}\nfrom Scrapy:\n{others}\n"
        "`treadlight <command> -h` describes a command. To begin, try `treadlight demo`."
    )


if __name__ == "__main__":
    main()
