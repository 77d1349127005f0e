"""The cost of picking from 1,000 proxies, with 5,000 domains loaded."""

import tempfile
import time
from random import Random
from statistics import median

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.db.connection import open_database
from crawler.db.pools.store import import_proxies
from crawler.fetching.pool_registry import PoolRegistry
from proxies.pool import Wishes
from proxies.proxy import Proxy
from proxies.strategies import STRATEGIES

PICKS, ROUNDS = 2000, 5


def microseconds_per_pick(pools: PoolRegistry, domain: str) -> float:
    random, started = Random(0), time.process_time()
    for _ in range(PICKS):
        pool = pools.of(domain)
        assert pool
        standing = pool.pick(time.time(), Wishes(last_visit=random.randint(1, 1000)))
        assert standing
        standing.succeed(time.time(), random.uniform(100, 3000))
        pool.release(standing)
    return (time.process_time() - started) / PICKS * 1e6


def main() -> None:
    # One provider and country is geo's worst case: it looks at every proxy.
    proxies = [Proxy("gateway.test", port, provider="one") for port in range(1, 1001)]
    large = {
        f"{strategy}.test": {"strategy": strategy, "max_requests_per_proxy_per_hour": 1000}
        for strategy in STRATEGIES
    }
    small = [f"shop{number}.test" for number in range(5000)]
    with tempfile.TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        import_proxies(database, proxies, list(large))
        import_proxies(database, proxies[:10], small)
        pools = PoolRegistry(
            database, Domains(Config.model_validate({"domains": large})), "w", time.time
        )
    for domain in small:
        pools.of(domain)
    for domain in large:
        cost = median(microseconds_per_pick(pools, domain) for _ in range(ROUNDS))
        print(f"{domain.removesuffix('.test'):8}{cost / 1000:.3f} ms per pick")


if __name__ == "__main__":
    main()
