import argparse
from importlib.resources import files
from pathlib import Path

from crawler.command_base import BaseCommand
from crawler.errors import BadInput


class Command(BaseCommand):
    summary = "Write a commented treadlight.yaml in this folder"
    examples = ("init",)

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.config.load import CONFIG_NAME

        starter = files("crawler.config").joinpath("starter.yaml").read_text()
        try:
            with Path(CONFIG_NAME).open("x") as config:
                config.write(starter)
        except FileExistsError:
            raise BadInput(f"{CONFIG_NAME} is already here; edit it, or move it away") from None
        except OSError as error:
            raise BadInput(f"cannot write {CONFIG_NAME}: {error.strerror}") from None
        print(f"Wrote {CONFIG_NAME}. Add a watchlist or domains, then run: treadlight crawl site")
