"""A process that outlives ours just long enough to remove what a browser leaves behind."""

import asyncio
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

# Its input ends when we close it or die. A process that is killed may still write for a moment.
_SCRIPT = """
while read -r line; do victims=$line; done
for victim in $victims; do kill -s KILL -- "$victim"; done
for try in 1 2 3 4 5; do sleep 0.1; rm -rf -- "$1" && break; done
"""
_LONGEST_PARENT = 40
"""Chromium puts a socket in the folder, and a socket's path has room for 107 bytes."""


class Janitor:
    """Owns a temporary folder. It has a session of its own, so no signal to our group ends it."""

    def __init__(self) -> None:
        parent = None if len(tempfile.gettempdir()) <= _LONGEST_PARENT else "/tmp"
        self.folder = Path(tempfile.mkdtemp(prefix="treadlight-", dir=parent))
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _SCRIPT, "treadlight-janitor", self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": "/usr/bin:/bin:/run/current-system/sw/bin"},
            start_new_session=True,
            bufsize=0,
        )

    def watch(self, *victims: int) -> None:
        """The processes to kill, in place of those named before. A negative number is a group."""
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{' '.join(map(str, victims))}\n".encode())

    async def sweep(self) -> None:
        """Kills the processes and removes the folder."""
        assert self._process.stdin
        self._process.stdin.close()
        while self._process.poll() is None:
            await asyncio.sleep(0.02)
