import heapq
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, zip_longest
from random import Random

from proxies.proxy import Proxy
from proxies.roster import NOBODY, Roster
from proxies.standing import FIRST_COOLDOWN, Standing
from proxies.strategies import STRATEGIES, Choice, health_score
from proxies.tier import Tier

_WAIT_FOR_WITNESS = 10
"""Seconds. A proxy that rests no longer than this is worth waiting for."""
_ALL_AT_HAND_UP_TO = 64


@dataclass(frozen=True, slots=True)
class PoolRules:
    """How a pool chooses, and how much each proxy may be used."""

    strategy: str = "lru"
    country: str | None = None
    hourly_budget: int | None = None
    worker: str = ""
    """Whose requests the picks are counted as."""
    subdomain: str | None = None
    """Its name, if it is a subdomain's and shares its domain's gate."""
    is_default: bool = False
    """Its proxies are the default pool's."""


@dataclass(frozen=True, slots=True)
class Wishes:
    """What a request would like. None of it keeps a request from the only proxy there is."""

    keep: int | None = None
    failed: Collection[int] = ()
    last_visit: int | None = None
    witness: bool = False
    """Take the proxy that worked most recently, to check another one's failure."""
    session: Hashable | None = None
    """Requests of one session share one proxy, and wait for it when it rests."""


NO_WISHES = Wishes()


class _Standings(Mapping[int, Standing]):
    """Every member's, by proxy id. Each is made when it is first asked for."""

    def __init__(
        self, made: dict[int, Standing], roster: Roster, take_in: Callable[[Standing], None]
    ) -> None:
        self._made, self._roster, self._take_in = made, roster, take_in

    def __getitem__(self, proxy_id: int) -> Standing:
        if proxy_id not in self._made:
            if proxy_id not in self._roster:
                raise KeyError(proxy_id)
            self._take_in(self._roster.standing(proxy_id))
        return self._made[proxy_id]

    def __iter__(self) -> Iterator[int]:
        return iter(self._roster)

    def __len__(self) -> int:
        return len(self._roster)


class Pool:
    """One domain's proxies, and which of them goes next."""

    def __init__(
        self,
        standings: Iterable[Standing],
        rules: PoolRules | None = None,
        now: float = 0,
        random: Random | None = None,
    ) -> None:
        self.rules = rules or PoolRules()
        """After a change to them, `restock` it."""
        self.is_loaded = True
        """If not, nothing may be picked: what it holds has yet to be read."""
        self.sessions: dict[Hashable, int] = {}
        self._random = random or Random()
        self._turn = 0.0
        self._spaced: set[Standing] = set()
        self.restock(standings, now)

    def restock(
        self,
        standings: Iterable[Standing],
        now: float,
        roster: Roster = NOBODY,
        prepare: Callable[[Standing], None] = lambda standing: None,
    ) -> None:
        """A roster names all members. Those not among `standings` pass `prepare` when needed."""
        country, self._strategy = self.rules.country, STRATEGIES[self.rules.strategy]
        first_turn, self._roster = self._turn, roster
        self.made: dict[int, Standing] = {}
        """The standings that exist so far. Nothing has happened to the others in this run."""
        self._benched: dict[int, Standing] = {}

        def file(standing: Standing) -> None:
            self.made[standing.proxy.id] = standing
            standing.turn = standing.turn or first_turn + 1 / health_score(standing, now)
            self.review_budget(standing, now)
            if standing.trial_at is not None:
                self._benched[standing.proxy.id] = standing

        def take_in(standing: Standing) -> None:
            prepare(standing)
            file(standing)

        for standing in standings:
            if country in (None, standing.proxy.country_code):
                file(standing)
        self._is_whole = len(roster) - len(self.made) <= _ALL_AT_HAND_UP_TO
        for proxy_id in roster if self._is_whole else roster.notable():
            if proxy_id not in self.made:
                take_in(roster.standing(proxy_id))
        self.standings: Mapping[int, Standing] = (
            self.made if self._is_whole else _Standings(self.made, roster, take_in)
        )
        self._line_up()

    def _line_up(self) -> None:
        made = sorted(self.made.values(), key=_last_use)
        self._last_used = made[-1].proxy if made and made[-1].last_used_at else None
        self._benched = {s.proxy.id: s for s in made if s.trial_at is not None}
        placed = set(self.made)
        self._tiers: dict[int, Tier] = {}
        for priority in sorted({*self._roster.priorities, *(each.priority for each in made)}):
            known = [_last_use(each) for each in made if each.priority == priority]
            stored = () if self._is_whole else self._roster.queue(priority)
            merged = heapq.merge(known, (each for each in stored if each[1] not in placed))
            ids: Iterable[int] = (proxy_id for _, proxy_id in merged)
            if self.rules.strategy == "geo" and not self._is_whole:
                ids = _alternating(map(self._roster.proxy, ids))
            tier = self._tiers[priority] = Tier(map(self.standings.__getitem__, ids))
            if self._is_whole:
                tier.draw_all()
            else:
                tier.draw(lambda standing: True)

    def proxies(self) -> Iterator[Proxy]:
        if self._is_whole:
            return (standing.proxy for standing in self.made.values())
        return map(self._roster.proxy, self._roster)

    @property
    def active(self) -> int:
        return len(self.standings) - len(self._benched)

    @property
    def next_trial_at(self) -> float | None:
        return min((s.trial_at or 0 for s in self._benched.values()), default=None)

    @property
    def usual_trouble(self) -> str | None:
        """Why most of the benched proxies last failed."""
        troubles = Counter(s.trouble for s in self._benched.values() if s.trouble)
        return troubles.most_common(1)[0][0] if troubles else None

    def next_rested(self, wishes: Wishes = NO_WISHES) -> Standing | None:
        """When `pick` found no proxy: the active one whose rest ends first, perhaps in the past."""
        resting = min(self._active(), key=lambda standing: standing.rests_until, default=None)
        return self._of_session(wishes) or resting

    def pick(self, now: float, wishes: Wishes = NO_WISHES) -> Standing | None:
        """Choose a proxy and stamp it as used. Give it back with `release`."""
        if own := self._of_session(wishes):
            standing = own if own.rests_until <= now else None
        else:
            standing = self._choose(now, wishes)
        if standing is None or _awaits_its_last_chance(standing):
            return None
        if wishes.session is not None:
            self.sessions[wishes.session] = standing.proxy.id
        self._turn = max(self._turn, standing.turn)
        standing.turn = self._turn + 1 / health_score(standing, now)
        standing.last_used_at = now
        standing.in_flight += 1
        if self.rules.hourly_budget:
            standing.usage.add(self.rules.worker, now)
            self.review_budget(standing, now)
        self.refile(standing, used=True)
        return standing

    def release(self, standing: Standing) -> None:
        standing.in_flight -= 1

    def has_other_than(self, proxy_id: int, now: float) -> bool:
        return any(s.proxy.id != proxy_id and _is_ready_soon(s, now) for s in self._active())

    def space(self, standing: Standing, now: float, base: float, *, of_exit: bool) -> None:
        standing.wait_after_failure(now, base, of_exit=of_exit)
        self._spaced.add(standing)

    def end_spacing(self) -> None:
        while self._spaced:
            self._spaced.pop().spaced_until = 0

    def bring_trials_forward(self, now: float) -> None:
        for standing in self._benched.values():
            standing.trial_at = now

    def postpone_trial(self, standing: Standing, now: float) -> None:
        """A trial that proved nothing either way still counts as the one request."""
        if standing.trial_at is not None and standing.trial_at <= now:
            standing.trial_at = now + FIRST_COOLDOWN

    def review_budget(self, standing: Standing, now: float) -> None:
        budget = self.rules.hourly_budget
        standing.spent_until = standing.usage.free_at(budget, now) if budget else 0

    def refile(self, standing: Standing, *, used: bool = False) -> None:
        """Call after a standing was benched, came back or was used."""
        proxy_id = standing.proxy.id
        if self.made.get(proxy_id) is not standing:
            return  # Removed while its request was out.
        tier = self._tiers[standing.priority]
        if used:
            self._last_used = standing.proxy
        if standing.trial_at is not None:
            tier.remove(proxy_id)
            if used:
                self._benched.pop(proxy_id, None)
            self._benched[proxy_id] = standing
        elif self._benched.pop(proxy_id, None) or used:
            tier.move_to_end(standing)

    def _of_session(self, wishes: Wishes) -> Standing | None:
        """A session stays with its proxy once that has worked, until it is benched."""
        standing = self.standings.get(self.sessions.get(wishes.session, 0))
        if standing is None or standing.trial_at is not None:
            return None
        may_yet_work = standing.in_flight and standing.proxy.id not in wishes.failed
        return standing if standing.last_success_at or may_yet_work else None

    def _choose(self, now: float, wishes: Wishes) -> Standing | None:
        def rested(standing: Standing) -> bool:
            return standing.rests_until <= now

        def untried(standing: Standing) -> bool:
            return standing.rests_until <= now and standing.proxy.id not in wishes.failed

        if not self._is_whole:
            for tier in self._tiers.values():
                tier.draw(lambda standing: untried(standing) and standing.has_strikes_left)
        kept = self.standings.get(wishes.keep or 0)
        if kept and kept.trial_at is None and rested(kept):
            return kept
        if wishes.witness and not any(map(untried, self._active())):
            others = (s for s in self._active() if s.proxy.id not in wishes.failed)
            if any(_is_ready_soon(standing, now) for standing in others):
                return None
        return (
            (self._most_trusted(untried) if wishes.witness else self._due_trial(now, untried))
            or self._by_strategy(untried, wishes.last_visit)
            or self._by_strategy(rested, None)
            or self._most_trusted(rested)
            or self._due_trial(now, rested)
        )

    def _by_strategy(
        self, is_available: Callable[[Standing], bool], last_visit: int | None
    ) -> Standing | None:
        def is_best(standing: Standing) -> bool:
            is_fresh = is_available(standing) and standing.proxy.id != last_visit
            return is_fresh and standing.has_strikes_left

        def will_do(standing: Standing) -> bool:
            return is_available(standing) and (standing.has_strikes_left or standing.is_proven)

        for tier in self._tiers.values():
            for is_eligible in (is_best, will_do):
                choice = Choice(tier.at_hand.values(), is_eligible, self._last_used, self._random)
                if standing := self._strategy(choice):
                    return standing
        return None

    def _most_trusted(self, is_available: Callable[[Standing], bool]) -> Standing | None:
        available = filter(is_available, self._active())
        return max(available, key=_trust, default=None)

    def _due_trial(self, now: float, is_available: Callable[[Standing], bool]) -> Standing | None:
        due = (s for s in self._benched.values() if (s.trial_at or 0) <= now)
        return next((s for s in due if not s.in_flight + s.doubts and is_available(s)), None)

    def _active(self) -> Iterator[Standing]:
        for tier in self._tiers.values():
            yield from tier.at_hand.values()
        if not self._is_whole:  # One that has worked lately may be far back among the waiting.
            yield from (each for each in self.made.values() if each.trial_at is None)


def _last_use(standing: Standing) -> tuple[float, int]:
    return standing.last_used_at or 0, standing.proxy.id


def _alternating(proxies: Iterable[Proxy]) -> Iterable[int]:
    """Their ids, so that every provider and country is among the next few."""
    kinds: dict[object, list[int]] = defaultdict(list)
    for proxy in proxies:
        kinds[proxy.provider, proxy.country_code].append(proxy.id)
    return array("q", filter(None, chain.from_iterable(zip_longest(*kinds.values()))))


def _is_ready_soon(standing: Standing, now: float) -> bool:
    return standing.spent_until <= now and standing.waits_until <= now + _WAIT_FOR_WITNESS


def _trust(standing: Standing) -> tuple[bool, float, int, bool]:
    """Until one has worked in this run, go by the tier and by earlier runs."""
    worked_last_time = standing.successes > 0 and not standing.failures_in_a_row
    return standing.has_strikes_left, standing.last_success_at, -standing.priority, worked_last_time


def _awaits_its_last_chance(standing: Standing) -> bool:
    """The requests that are out may bench it, so one more could be one too many."""
    return standing.in_flight > 0 and not (standing.has_strikes_left or standing.is_proven)
