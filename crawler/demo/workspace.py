import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import dataclass
from pathlib import Path

import yaml
from rich.console import Console

from crawler.config.load import CONFIG_NAME
from crawler.errors import TreadlightError


@dataclass
class Workspace:
    """A temporary folder in which the commands that a user would run are child processes."""

    folder: Path
    console: Console

    def configure(self, fetcher: dict[str, float], **sections: object) -> None:
        user_agent = "treadlight-demo (+mailto:you@example.com)"
        config = {"fetcher": {"user_agent": user_agent, **fetcher}, **sections}
        (self.folder / CONFIG_NAME).write_text(yaml.safe_dump(config))

    async def import_pool(self, domain: str, urls: list[str]) -> None:
        listing = f"{domain}.txt"
        (self.folder / listing).write_text("".join(f"{url}\n" for url in urls))
        await self.run("proxies", "import", listing, "--domain", domain)

    async def run(self, *arguments: str, capture: bool = False) -> bytes:
        command = " ".join(("treadlight", *arguments))
        self.console.print(f"\n$ {command}", style="bold")
        child = await asyncio.create_subprocess_exec(
            sys.executable,
            "-m",
            "crawler.cli",
            *arguments,
            cwd=self.folder,
            env=_environment(),
            stdin=DEVNULL,
            stdout=PIPE if capture else None,
        )
        try:
            output, _ = await child.communicate()
        finally:
            if child.returncode is None:  # Ctrl-C: the folder is about to be removed
                child.kill()
                await child.wait()
        if child.returncode:
            raise TreadlightError(f"`{command}` exited with {child.returncode}; see its output")
        return output or b""


def _environment() -> dict[str, str]:
    """Ours, without the user's config, which would point the demo at their database or sites."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("TREADLIGHT_", "SCRAPY_"))
    }
