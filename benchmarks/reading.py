"""Compares the CPU time of reading pages with that of other code.

    python -m benchmarks.reading FOLDER OTHER

FOLDER holds .html or .html.gz files, at any depth. OTHER is a git revision or a checkout. Each side
runs in a process of its own, and they take turns page by page, so that other load weighs on both.
"""

import argparse
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
# Given a path, it answers with the CPU seconds of reading that page, parse included.
READER = """
import gzip, sys, time
from crawler.extraction.document import Document
from crawler.extraction.reading import Reading

for line in sys.stdin:
    path = line.rstrip("\\n")
    with (gzip.open if path.endswith(".gz") else open)(path, "rb") as file:
        body = file.read()
    start = time.process_time()
    Reading.of(Document(body, "text/html; charset=utf-8"), "https://shop.example/page", {})
    print(time.process_time() - start, flush=True)
"""


def checkout_of(other: str, stack: ExitStack) -> Path:
    if (Path(other) / "crawler").is_dir():
        return Path(other).resolve()
    folder = stack.enter_context(TemporaryDirectory())
    archive = subprocess.run(["git", "archive", other], cwd=ROOT, stdout=subprocess.PIPE)
    if archive.returncode:
        sys.exit(f"{other} is neither a checkout nor a git revision")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    return Path(folder)


def start_reader(checkout: Path) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [sys.executable, "-c", READER],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds_for(page: Path, reader: "subprocess.Popen[str]") -> float:
    assert reader.stdin and reader.stdout
    print(page, file=reader.stdin, flush=True)
    return float(reader.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("other", help="a git revision or a checkout")
    parser.add_argument("--rounds", type=int, default=5, help="each page's best round counts")
    options = parser.parse_args()
    folder = options.folder.resolve()
    pages = sorted([*folder.rglob("*.html"), *folder.rglob("*.html.gz")])
    if not pages:
        sys.exit(f"No .html or .html.gz files in {folder}")
    with ExitStack() as stack:
        checkouts = (checkout_of(options.other, stack), ROOT)
        readers = [stack.enter_context(start_reader(checkout)) for checkout in checkouts]
        rounds = [
            [[seconds_for(page, reader) for reader in readers] for page in pages]
            for _ in range(options.rounds)
        ]
    other, own = (
        sum(min(times[page][side] for times in rounds) for page in range(len(pages))) / len(pages)
        for side in (0, 1)
    )
    print(f"{len(pages)} pages, mean CPU time for each")
    print(f"{options.other}: {other * 1000:.2f} ms")
    print(f"this checkout: {own * 1000:.2f} ms")
    print(f"ratio: {own / other:.2f}")


if __name__ == "__main__":
    main()
