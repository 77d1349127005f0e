import asyncio
import socket
from contextlib import closing, suppress

from crawler.errors import TreadlightError
from crawler.frontier.interface import Census
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.team.calls import Call, Nudge, Reply, Settlement, Welcome
from crawler.frontier.team.seat import Seat
from crawler.frontier.team.team import Member, Team
from crawler.pickles import framed, receive


class Host:
    """Serves a local frontier to a team's workers, one call at a time.

    To the state folder they are one run, so the crawl resumes with any number of workers or none.
    """

    def __init__(self, frontier: LocalFrontier, max_wait: float, *, watching: bool) -> None:
        self.frontier = frontier
        self.team = Team(frontier, max_wait, watching)
        self._one_at_a_time = asyncio.Lock()
        self._listening: dict[Member, asyncio.StreamWriter] = {}
        """Those that have not been nudged since their last call."""

    def add_seat(self, line: socket.socket) -> Seat:
        """Before any is served, so that a worker that is slow to start still gets its share."""
        member = Member()
        self.team.members.append(member)
        line.sendall(framed(Welcome(self.frontier.crawl, member.worker_id, self.frontier.clock)))
        return Seat(self.team, self.frontier, member)

    async def serve(self, seat: Seat, line: socket.socket) -> None:
        """Until the line is closed or shut down. Then the others take over from that worker."""
        reader, writer = await asyncio.open_connection(sock=line)
        with closing(writer):
            while call := await _next_call(reader):
                async with self._one_at_a_time:
                    writer.write(framed(await self._reply(seat, call)))
                self._listening[seat.member] = writer
                self._nudge()
        self._listening.pop(seat.member, None)
        async with self._one_at_a_time:
            await seat.leave()
        self._nudge()

    async def census(self) -> dict[str, Census]:
        async with self._one_at_a_time:
            return await self.frontier.census() if self.team.is_open else {}

    async def close(self) -> dict[str, Census]:
        """Returns what is left."""
        if not self.team.is_open:
            self.frontier.abandon()
            return {}
        if self.team.is_cut_short:  # Requests that were out may have come back since.
            self.frontier.drop_passes()
        census = await self.census()
        await self.frontier.close()
        return census

    def _nudge(self) -> None:
        for member in [member for member in self._listening if member.has_news]:
            member.has_news = False
            self._listening.pop(member).write(framed(Nudge()))

    async def _reply(self, seat: Seat, call: Call) -> Reply:
        reply = Reply()
        try:
            self.frontier.check()
            self.frontier.skew()  # So that the journal hears of a clock step.
            if seat.has_left:  # What it held has gone to others.
                reply.made = len(call.moves)
            elif not self.team.is_open:
                self._make_moves(seat, call, reply)
            elif call.moves:
                with self.frontier.in_step() as is_in_step:
                    if is_in_step:
                        self._make_moves(seat, call, reply)
            if call.question and reply.made == len(call.moves):
                name, *arguments = call.question
                reply.answer, reply.is_answered = await getattr(seat, name)(*arguments), True
        except TreadlightError as error:
            reply.error = error
        reply.backlog = self.frontier.backlog
        return reply

    def _make_moves(self, seat: Seat, call: Call, reply: Reply) -> None:
        """In order, up to the first whose gate has changed meanwhile."""
        for position, move in enumerate(call.moves):
            if not isinstance(move, Settlement):
                if getattr(seat, move[0])(*move[1:]):
                    reply.duplicates.append(position)
            elif not seat.settle(move):
                rest = (each for each in call.moves[position:] if isinstance(each, Settlement))
                reply.gates = {each.domain: self.frontier.gate_of(each.domain) for each in rest}
                return
            reply.made += 1


async def _next_call(reader: asyncio.StreamReader) -> Call | None:
    with suppress(EOFError, OSError):
        call: Call = await receive(reader)
        return call
    return None
