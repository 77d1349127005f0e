import argparse

from crawler.command_base import BaseCommand
from crawler.hangups import ignore_hangups


class Command(BaseCommand):
    summary = "Serve the dashboard, the admin API and metrics"
    examples = ("serve", "serve --port 9000")

    def long_desc(self) -> str:
        return f"{self.summary}.\nThe token is TREADLIGHT_ADMIN_TOKEN, or a new one that it prints."

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)"
        )
        parser.add_argument(
            "--port", type=int, default=8000, help="0 picks a free one (default: %(default)s)"
        )

    def execute(self, opts: argparse.Namespace) -> None:
        ignore_hangups()
        from crawler.admin.server import listen, serve
        from crawler.config.config_file import ConfigFile

        assert self.settings is not None
        with listen(opts.host, opts.port) as listener:
            file = ConfigFile(self.settings)
            self.config = file.read()
            self.require_known_pools()
            serve(file, self.config, self.database, listener)
