"""The host's end of one worker's calls: each move and question, as made on the local frontier."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

from crawler.errors import BadInput
from crawler.frontier.interface import Census, Keeper, Lease, QueueEntry, TakeResult
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.team.calls import Paces, Settlement
from crawler.frontier.team.team import Member, Team
from crawler.politeness import pace

logger = logging.getLogger(__name__)

_POLL_WHILE_OTHERS_WORK = 0.05
_POLL_WHILE_READING = 0.005
_TIME_TO_FOLLOW_EDIT = 10.0
"""Seconds in which a worker gets no request, if another has taken up an edit and it has not."""


@dataclass
class Seat:
    """Acts for one worker. `Frontier` says what each method of the same name does."""

    team: Team
    frontier: LocalFrontier
    member: Member
    last_report: Any = None

    @property
    def has_left(self) -> bool:
        return self.member not in self.team.members

    async def open(self, first_pass: int, fresh: bool) -> None:
        """The first worker to ask does it for all."""
        team = self.team
        if not team.is_open:
            self.frontier.first_pass = first_pass
            await self.frontier.open(
                lambda domain, gate, at: pace.reopened(gate, team.paces.of(domain), at), fresh=fresh
            )
            team.is_open = True

    async def claim_seeding(self) -> set[str] | None:
        """The domains that want no seeds, or None if it is not this worker's job."""
        self.member.has_asked_to_seed = True
        if not self.team.wants_seeds_from(self.member):
            return None
        self.team.seeder, self.team.is_seeding = self.member, True
        await self.frontier.claim_seeding()
        return self.frontier.seeded_domains()

    async def take(
        self, limit: int, urgent: Sequence[str], max_leases: int, busy: Sequence[str]
    ) -> TakeResult:
        team, member, frontier = self.team, self.member, self.frontier
        # A domain's own worker is always the first to find its gate open.
        awaited = [d for other in team.members if other is not member for d in other.turned_away]
        is_held = team.is_stopping or self._has_yet_to_follow_edit
        taken = frontier.take_for(
            member, limit, urgent, 0 if is_held else max_leases, [*busy, *awaited]
        )
        member.turned_away = set(taken.closed)
        for permit, lease in taken.grants:
            permit.notes = team.notes.unread(member, permit)
            member.permits[permit.token] = permit
            if lease:
                member.leases[lease.id] = lease
        if is_held and taken.wait is not None:
            taken.wait = max(taken.wait, _POLL_WHILE_OTHERS_WORK)
        wants_seeds = not frontier.is_seeded
        taken.needs_seeder = member.has_asked_to_seed and team.wants_seeds_from(member)
        if member.refills:
            taken.look_again_in = _POLL_WHILE_READING
        taken.is_unsettled |= bool(wants_seeds or awaited or team.has_work_soon(apart_from=member))
        if taken.is_unsettled or taken.closed:
            poll = _POLL_WHILE_OTHERS_WORK
            taken.look_again_in = min(taken.look_again_in or poll, poll)
        return taken

    async def census(self) -> dict[str, Census]:
        census = await self.frontier.census()
        for domain, each in census.items():
            if self.frontier.taker_of(domain) not in (None, self.member):
                each.keeper = Keeper.OTHER
        return census

    async def report(self, report: object) -> None:
        self.last_report = report

    async def leave(self) -> bool:
        """Takes back all that the worker holds. Returns whether it was the last."""
        member, frontier, now = self.member, self.frontier, self.frontier.now()
        if not self.has_left:
            for permit in member.permits.values():  # It may have been used.
                limits = self.team.paces.of(permit.domain)
                spaced = partial(pace.after_unjudged, now=now, limits=limits, random=Random())
                frontier.settle(permit.domain, permit, spaced)
            for lease in member.leases.values():
                frontier.release(lease)
            self.team.dismiss(member)
        return not self.team.members

    def settle(self, move: Settlement) -> bool:
        """False, with nothing done, if the gate is no longer as the worker knew it."""
        before, after = move.change or (None, None)
        if before and before != self.frontier.gate_of(move.domain):
            return False
        permit = None if move.token is None else self.member.permits.pop(move.token, None)
        self.frontier.settle(move.domain, permit, (lambda _: after) if after else None, move.notes)
        return True

    def add(self, fields: tuple[str, int, bytes, int, float], again: bool) -> bool:
        """Returns whether the entry was dropped."""
        if self.team.is_cut_short:
            return True
        entry, duplicates = QueueEntry(*fields), list[bool]()
        self.frontier.add(entry, again=again, if_duplicate=lambda: duplicates.append(True))
        taker = self.frontier.taker_of(entry.domain)
        if not duplicates and taker is not self.member and isinstance(taker, Member):
            taker.has_news = True
        return bool(duplicates)

    def declare(self, digest: str, paces: Paces) -> None:
        team = self.team
        if team.digest not in (None, digest) and not team.is_watching:
            team.stop()  # Or this worker would drop the pages that only the others want.
            raise BadInput("the config or watchlist was edited as the workers started; run again")
        self.member.digest = digest
        if digest != team.digest:
            team.digest, team.paces, team.edited_at = digest, paces, self.frontier.now()

    def tie_passes(self) -> None:
        self.frontier.tie_passes()

    def drop_passes(self) -> None:
        self.team.is_cut_short = True
        self.frontier.drop_passes()

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        self.frontier.begin_round(due, as_of)
        self.team.is_cut_short &= self.frontier.is_seeded

    def note_seed(self, domain: str) -> None:
        self.frontier.note_seed(domain)

    def mark_seeded(self) -> None:
        if self.team.seeder is self.member:
            self.team.is_seeding = False
            self.frontier.mark_seeded()

    def know(self, domain: str, keys: Sequence[int], visited: bool) -> None:
        self.frontier.know(domain, keys, visited=visited)

    def revive(self, domain: str) -> None:
        self.frontier.revive(domain)

    def finish(self, lease_id: int, visited: bool) -> None:
        self.frontier.finish(self._ended(lease_id), visited=visited)

    def release(self, lease_id: int) -> None:
        self.frontier.release(self._ended(lease_id))

    def requeue(self, lease_id: int, entry: QueueEntry) -> None:
        self.frontier.requeue(self._ended(lease_id), entry)

    def give_up(self, lease_id: int, payload: bytes) -> None:
        self.frontier.give_up(self._ended(lease_id), payload)

    def park(self, lease_id: int | None, name: str, prerequisite: QueueEntry) -> None:
        self.frontier.park(None if lease_id is None else self._ended(lease_id), name, prerequisite)

    def unpark(self, domain: str, name: str) -> None:
        self.frontier.unpark(domain, name)

    def pin(self, domain: str, restart: bool) -> None:
        if self.team.pins.setdefault(domain, self.member) is self.member:
            self.frontier.hand_over(domain, self.member)
        self.member.has_session |= restart
        self.frontier.pin(domain, restart=restart)

    def rely_on_memory(self, relies: bool) -> None:
        relying = self.team.relying_on_memory
        (relying.add if relies else relying.discard)(self.member)
        self.frontier.rely_on_memory(relies=bool(relying))

    def pass_on(self, lease_id: int, holder_id: str) -> None:
        """The domain goes with the request, unless its cookies are this worker's."""
        lease, others = self._ended(lease_id), set(self.team.members) - {self.member}
        holder = next((each for each in others if each.worker_id == holder_id), None)
        domain = lease.entry.domain
        if holder is None:
            self.frontier.finish(lease)
        elif self.team.pins.get(domain, holder) is not holder:
            logger.error(
                "Gave up on a request to %s: one worker has it in memory, and another has that "
                "domain's cookies. Run this spider without --workers",
                domain,
            )
            self.frontier.give_up(lease, lease.entry.payload)
        else:
            self.frontier.hand_over(domain, holder)
            self.frontier.release(lease)

    def sent(self, token: int) -> None:
        if permit := self.member.permits.get(token):
            self.frontier.sent(permit)

    @property
    def _has_yet_to_follow_edit(self) -> bool:
        is_recent = self.frontier.now() < self.team.edited_at + _TIME_TO_FOLLOW_EDIT
        return is_recent and self.member.digest != self.team.digest

    def _ended(self, lease_id: int) -> Lease:
        return self.member.leases.pop(lease_id)
