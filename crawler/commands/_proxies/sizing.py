import argparse
import math
from datetime import UTC, datetime, timedelta
from fractions import Fraction

from crawler.commands._proxies.action import Action, amount, report
from crawler.errors import BadInput
from crawler.monitoring.words import plural

_HISTORY = timedelta(days=7)
DEFAULT_BUFFER = 20


class Size(Action):
    name = "size"
    summary = "Work out how many proxies a pool needs"
    examples = ("size --requests-per-hour 100 --per-proxy 20", "size --domain shop.example")

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add("--domain", metavar="NAME", help="take the figures from its history and its config")
        add("--requests-per-hour", type=amount, metavar="N", help="default: its busiest hour")
        add("--per-proxy", type=amount, metavar="N", help="one proxy's requests per hour")
        add("--buffer", type=amount, default=DEFAULT_BUFFER, metavar="PERCENT", help="default: 20")

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.config.domains import Domains
        from crawler.db.pools.names import spelled

        domain = spelled([opts.domain]).pop() if opts.domain else None
        rate, limit = opts.requests_per_hour, opts.per_proxy
        if limit is None:
            options = Domains(self.command.config).options(domain or "")
            limit = options.max_requests_per_proxy_per_hour
        if not limit:
            raise BadInput("give --per-proxy above 0, or set max_requests_per_proxy_per_hour")
        if rate is None:
            rate = self._busiest_hour(domain)
        needed = proxies_needed(rate, limit, opts.buffer)
        report(
            opts,
            f"{plural(needed, 'proxy', 'proxies')}: "
            f"{rate:,} requests an hour at {limit:,} each, plus {opts.buffer}%",
            {
                "proxies": needed,
                "domain": domain,
                "requests_per_hour": rate,
                "per_proxy": limit,
                "buffer_percent": opts.buffer,
            },
        )

    def _busiest_hour(self, domain: str | None) -> int:
        from crawler.db.pools.reports import busiest_hour

        if domain is None:
            raise BadInput("give --requests-per-hour, or a --domain that has been crawled")
        if rate := busiest_hour(self.command.database, domain, datetime.now(UTC) - _HISTORY):
            return rate
        raise BadInput(
            f"{domain} had no requests in {_HISTORY.days} days; give --requests-per-hour"
        )


def proxies_needed(requests_per_hour: float, per_proxy: float, buffer_percent: float) -> int:
    # In floats, 1000 / 20 * 1.1 is a little over 55 and would round up to 56.
    rate, limit, buffer = (Fraction(str(n)) for n in (requests_per_hour, per_proxy, buffer_percent))
    return math.ceil(rate / limit * (1 + buffer / 100))
