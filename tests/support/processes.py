"""Processes as Linux's /proc shows them."""

from contextlib import suppress
from pathlib import Path


def living():
    """The parent of each process that has not ended."""
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                parents[int(stat.parent.name)] = int(parent)
    return parents


def descendants(ancestor):
    parents, found = living(), [ancestor]
    for each in found:
        found += [child for child, parent in parents.items() if parent == each]
    return found[1:]


def command_of(process):
    with suppress(OSError):
        return Path(f"/proc/{process}/cmdline").read_text().replace("\0", " ")
    return ""


def naming(text):
    """The processes whose command line holds it."""
    return [process for process in living() if text in command_of(process)]


def is_running(process):
    return process in living()
