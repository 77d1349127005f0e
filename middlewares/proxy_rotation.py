import logging

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from crawler.engine.exceptions import GivenUp, TryAgain
from crawler.engine.flight import Flight, SubrequestFlight
from crawler.engine.http.foreign import foreign_handlers, uses_proxy
from crawler.engine.run import Run
from crawler.errors import BadInput
from crawler.fetching.pool_registry import Route
from crawler.fetching.pool_sync import notes_on_use
from crawler.fetching.robots_steps import proxy_to_prove
from crawler.politeness.reasons import Cause, Reason
from crawler.politeness.retry import Decision, Fate
from middlewares.base import RunComponent
from proxies.pool import Pool, Wishes

logger = logging.getLogger(__name__)

_POLL = 0.2
_WORTH_TELLING = 10


class ProxyRotationMiddleware(RunComponent):
    """Picks a proxy from the domain's own pool, when the request is about to go."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self._foreign = foreign_handlers(run.crawler.settings)
        self._told: set[str] = set()
        run.pools.on_change = self._pool_changed

    def process_request(self, request: Request) -> None:
        flight = Flight.of(request)
        pool = self.run.pools.for_request(request.url, flight.ticket)
        if pool is None:
            return
        if not pool.is_loaded:
            self.run.gates.hold(flight.domain, self.run.frontier.now() + _POLL)
            raise TryAgain
        if self._foreign:
            self._check_handler(flight, pool)
        if isinstance(flight, SubrequestFlight):
            self._await_pages_proxy(flight, pool)
        wishes = _wishes(flight, pool)
        session_was_on = pool.sessions.get(wishes.session)
        standing = pool.pick(self.run.frontier.now(), wishes)
        if standing is None:
            self._stop_domain(flight, pool, wishes)
            raise TryAgain
        flight.route = Route(standing.proxy, pool, standing)
        # Not only after the reply: others may get a permit sooner, and this worker may be killed.
        if self.run.frontier.has_company and (notes := notes_on_use(pool, standing)):
            self.run.frontier.settle(flight.domain, None, None, notes)
        self._warn_of_lost_sessions(flight, pool, session_was_on)

    def _await_pages_proxy(self, flight: Flight, pool: Pool) -> None:
        """Another proxy may be shown another country's price, so none stands in for the page's."""
        ticket, now = flight.ticket, self.run.frontier.now()
        if not ticket.keep_proxy or pool is not self.run.pools.of_host(ticket.page_host or ""):
            return
        own = pool.standings.get(ticket.keep_proxy)
        if own is None or own.trial_at is not None or own.rests_until > now + _WORTH_TELLING:
            flight.give_up(reason := "the page's proxy is benched, or has spent its budget")
            raise GivenUp(reason)
        if own.rests_until > now:
            self.run.gates.hold(flight.domain, own.rests_until)
            raise TryAgain

    def _check_handler(self, flight: Flight, pool: Pool) -> None:
        scheme = urlparse_cached(flight.request).scheme
        if (handler := self._foreign.get(scheme)) is None:
            return
        if not uses_proxy(handler):
            problem = (
                "would go around; remove that handler, or give its class `supports_proxies = True` "
                "if it sends everything by meta['proxy']"
            )
        elif any(proxy.protocol != "http" for proxy in pool.proxies()):
            problem = "can use only if all its proxies are http://; remove that handler"
        else:
            return
        which = f"the custom {scheme} handler in DOWNLOAD_HANDLERS"
        self.run.fail(BadInput(f"{flight.domain} has a proxy pool, which {which} {problem}"))
        raise TryAgain

    def _stop_domain(self, flight: Flight, pool: Pool, wishes: Wishes) -> None:
        domain, rules, now = flight.domain, pool.rules, self.run.frontier.now()
        if (first := pool.next_rested(wishes)) and (until := first.rests_until) > now:
            is_spent = first.spent_until == until
            why = f"each has made its {rules.hourly_budget} requests this hour"
            if is_spent or until - now > _WORTH_TELLING:
                reason = Reason(Cause.NO_PROXY, (why if is_spent else first.trouble,))
                self.run.gates.rest(domain, until, reason)
            else:
                self.run.gates.hold(domain, until)
        elif pool.active or any(standing.in_flight for standing in pool.made.values()):
            self.run.gates.hold(domain, now + _POLL)  # What is out may yet succeed.
        else:
            reason, own = _why_dead(pool), self.run.pools.of(domain)
            if (
                rules.subdomain and own and (own.active or not own.is_loaded)
            ):  # The rest of the domain can go on.
                flight.decision = Decision(Fate.GIVE_UP, flight.ticket, reason=str(reason))
                raise GivenUp(str(reason))
            self.run.gates.halt(domain, reason, pool.next_trial_at)

    def _pool_changed(self, domain: str, pool: Pool | None) -> None:
        if pool is None or pool.active:
            self.run.gates.lift(domain, Cause.NO_PROXY)

    def _warn_of_lost_sessions(self, flight: Flight, pool: Pool, was_on: int | None) -> None:
        if flight.options.sticky:
            before = pool.standings.get(was_on or 0)
            if was_on not in (None, flight.route.proxy_id) and (
                not before or before.last_success_at
            ):
                logger.warning("%s lost its sticky proxy, and its cookies with it", flight.domain)
        elif (
            flight.request.method == "POST"
            and not isinstance(flight, SubrequestFlight)
            and (pool.active > 1 or (flight.route.proxy and flight.route.proxy.is_rotating))
            and flight.domain not in self._told
        ):
            self._told.add(flight.domain)
            logger.warning(
                "%s gets a form through a rotating pool, and cookies stay with the proxy that got "
                "them. For a login or a cart, set `sticky: true` on that domain",
                flight.domain,
            )


def _why_dead(pool: Pool) -> Reason:
    why = "its proxies are benched" if pool.standings else "its pool is empty or disabled"
    subdomain, country = pool.rules.subdomain, pool.rules.country
    details = (
        subdomain and f"pool: {subdomain}",
        "it uses the default pool" if pool.rules.is_default else None,
        pool.usual_trouble,
        country and f"country: {country}",
    )
    return Reason(Cause.NO_PROXY, (why + "".join(f" ({each})" for each in details if each),))


def _wishes(flight: Flight, pool: Pool) -> Wishes:
    ticket = flight.ticket
    # The ticket's comes first: the cache does not hear of a visit that found the page gone.
    last = flight.recalled[0] if flight.recalled else flight.cached
    if last and ticket.last_visit_proxy is None:
        ticket.last_visit_proxy = last.proxy_id
    # With no second try, a refusal would prove nothing, and every page would go the same way.
    if flight.may_repeat and not ticket.looks:
        ticket.keep_proxy = ticket.keep_proxy or proxy_to_prove(flight.rules, pool)
    return ticket.wishes((flight.request.meta.get("cookiejar"),) if flight.options.sticky else None)
