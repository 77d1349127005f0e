import sys
import time

from benchmarks.speed import pacing, scale, stalls, table, throughput
from benchmarks.speed.contenders import PEERS
from benchmarks.speed.heavy import KINDS
from benchmarks.speed.options import parse
from benchmarks.speed.web import Unmeasurable

ROWS = {
    "shops": throughput.shops,
    "real": throughput.real_pages,
    "stall": stalls.stalls,
    "queue": scale.long_queues,
    "stores": throughput.stores,
    "saturation": pacing.saturation,
    "revisit": throughput.revisit,
    "idle": pacing.idle,
}


def main() -> int:
    """A missed target is a result. Only what could not be measured gives status 1."""
    options, began = parse(only=ROWS, peers=PEERS, heavy=KINDS), time.monotonic()
    table.heading()
    for name in options.only:
        try:
            ROWS[name](options)
        except Unmeasurable as error:
            table.not_measured(name, error)
    print(f"\nTook {time.monotonic() - began:.0f} s.")
    return 1 if table.unmeasured else 0


if __name__ == "__main__":
    sys.exit(main())
