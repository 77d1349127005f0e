"""A simulated month: requests and time-to-notice, for adaptive against fixed recrawl."""

from bisect import bisect_right
from dataclasses import dataclass
from random import Random
from statistics import mean, quantiles

from crawler.db.write.history.page import next_interval

HOUR = 3600
MONTH = 30 * 24 * HOUR
PAGES_BY_MEAN_TIME_BETWEEN_CHANGES = {
    3 * HOUR: 50,
    24 * HOUR: 150,
    168 * HOUR: 300,
    2160 * HOUR: 500,
}


@dataclass(frozen=True)
class Result:
    requests: int
    waits: list[float]
    """From each change to the next visit."""


def change_times(seed: int = 1) -> list[list[float]]:
    """For each page; changes come at random, as a Poisson process."""
    random, pages = Random(seed), []
    for mean_gap, count in PAGES_BY_MEAN_TIME_BETWEEN_CHANGES.items():
        for _ in range(count):
            times, at = [], 0.0
            while (at := at + random.expovariate(1 / mean_gap)) < MONTH:
                times.append(at)
            pages.append(times)
    return pages


def watch(pages: list[list[float]], least: float, most: float) -> Result:
    requests, waits = 0, list[float]()
    for changes in pages:
        now, noticed, interval = 0.0, 0, next_interval(None, False, least, most)
        while now < MONTH:
            requests += 1
            now += interval
            happened = bisect_right(changes, now)
            waits += (now - at for at in changes[noticed:happened])
            interval = next_interval(interval, happened > noticed, least, most)
            noticed = happened
    return Result(requests, waits)


def main() -> None:
    pages = change_times()
    adaptive = watch(pages, HOUR, 24 * HOUR)
    same_traffic = MONTH * len(pages) / adaptive.requests
    results = {
        "every hour": watch(pages, HOUR, HOUR),
        "adaptive, 1 h to 1 d": adaptive,
        f"every {same_traffic / HOUR:.1f} h": watch(pages, same_traffic, same_traffic),
        "every day": watch(pages, 24 * HOUR, 24 * HOUR),
    }
    print(f"{'recrawl':22}{'requests':>10}{'mean h':>8}{'median h':>10}{'95% h':>8}")
    for name, result in results.items():
        cuts = [wait / HOUR for wait in quantiles(result.waits, n=20)]
        average = mean(result.waits) / HOUR
        print(f"{name:22}{result.requests:10,}{average:8.1f}{cuts[9]:10.1f}{cuts[18]:8.1f}")


if __name__ == "__main__":
    main()
