"""Follows a guide of the manual as a reader would, and checks the output that it shows.

| In the Markdown | Here |
| --- | --- |
| A block after "as `NAME`:" or "the end of `NAME`:" | Is written, or appended, to that file |
| `$ COMMAND` in a console block | Is run, and must print the lines below it |
| `NAME$ COMMAND` | The same in another terminal, where treadlight is left running |
| `NAME$ ^C` | Interrupts that |
| `…` in the output | Stands for any text |
"""

import re
import shlex
import signal
import subprocess
import time
from collections import defaultdict

from tests.support.forking import PROGRAMS

_BLOCK = re.compile(r"([^\n]*)\n\n```(\w*)\n(.*?)```", re.DOTALL)
_FILE = re.compile(r"(the end of )?`([\w./]+)`:$")
_COMMAND = re.compile(r"^(\w*)\$ (.*)\n((?:(?!\w*\$ ).*\n)*)", re.MULTILINE)
_VARYING = {
    r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d)?(\.\d+)?": "TIME",
    r"[\d.]+ (s|min) ago": "AGO",
    r"(?m)^So far: .*\n": "",  # A slow machine's line of progress.
    r"[ \t]+": " ",
    r" ?\r?\n": "\n",
}


def _steady(output):
    for varying, word in _VARYING.items():
        output = re.sub(varying, word, output)
    return output.strip()


def is_as_shown(shown, printed):
    pattern = ".*".join(map(re.escape, _steady(shown).split("…")))
    return re.fullmatch(pattern, _steady(printed), re.DOTALL) is not None


class Reader:
    """Somebody with an empty folder, and a terminal for each prompt."""

    def __init__(self, project):
        self._project = project
        self._folders = defaultdict(lambda: project.folder)
        self.running = {}

    def follow(self, guide, stand_ins):
        """`stand_ins` maps the guide's ports and addresses to those of this test."""
        text = guide.read_text()
        assert all(written in text for written in stand_ins)
        text = re.sub("|".join(map(re.escape, stand_ins)), lambda m: stand_ins[m[0]], text)
        for lead_in, language, block in _BLOCK.findall(text):
            if language == "console":
                for terminal, command, shown in _COMMAND.findall(block):
                    self._type(terminal, command, shown)
            else:
                file = _FILE.search(lead_in)
                assert file, f"neither a file nor commands:\n{block}"
                with (self._folders[""] / file[2]).open("a" if file[1] else "w") as opened:
                    opened.write(block)

    def _type(self, terminal, command, shown):
        program, *arguments = shlex.split(command)
        folder = self._folders[terminal]
        if program == "cd":
            self._folders[terminal] = folder / arguments[0]
            return
        if program == "^C":
            run = self.running.pop(terminal)
            run.process.send_signal(signal.SIGINT)
            printed = run.finish().output
        elif program not in PROGRAMS:
            printed = subprocess.check_output([program, *arguments], cwd=folder, text=True)
        elif terminal:
            run = self.running[terminal] = self._start(program, arguments, folder)
            run.wait_until(
                lambda: is_as_shown(shown.strip() + "…", run.output), f"it printed {shown}"
            )
            return
        else:
            printed = self._finish(program, arguments, folder, shown)
        assert is_as_shown(shown, printed), f"$ {command}\n{printed}\nThe guide shows:\n{shown}"

    def _start(self, program, arguments, folder):
        return self._project.start(*arguments, program=program, folder=folder)

    def _finish(self, program, arguments, folder, shown):
        """A reader is slower than the workers, so `status` is asked until they have caught up."""
        deadline = time.monotonic() + (60 if arguments == ["status"] else 0)
        while True:
            run = self._start(program, arguments, folder).finish()
            printed = run.stderr + run.stdout
            if is_as_shown(shown, printed) or time.monotonic() > deadline:
                return printed
            time.sleep(0.5)
