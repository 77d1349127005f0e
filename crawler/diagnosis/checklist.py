"""The report that `doctor` prints."""

from collections.abc import Callable

from crawler.errors import ExitStatus, TreadlightError
from crawler.monitoring.words import one_line, plural


class Checklist:
    """Prints the results of checks as they come, and works out the exit status."""

    def __init__(self) -> None:
        self._topic = ""
        self._problems: list[ExitStatus] = []

    def run(self, topic: str, check: Callable[..., None], *arguments: object) -> bool:
        """Run one check. False if it could not be completed."""
        self._topic = topic
        try:
            check(self, *arguments)
        except TreadlightError as error:
            self.problem(str(error), error.exit_status)
            return False
        return True

    def ok(self, text: str) -> None:
        self._print("ok", text)

    def note(self, text: str) -> None:
        self._print("note", text)

    def problem(self, text: str, status: ExitStatus = ExitStatus.WORK_LEFT) -> None:
        self._problems.append(status)
        self._print("PROBLEM", text)

    def finish(self) -> ExitStatus:
        count = len(self._problems)
        print(f"\n{plural(count, 'problem')} to fix." if count else "\nNo problems found.")
        return min(self._problems, default=ExitStatus.DONE)

    def _print(self, level: str, text: str) -> None:
        print(f"{level:<9}{self._topic:<12}{one_line(text)}", flush=True)
