"""What every frontier must do."""

import asyncio
from dataclasses import replace

from crawler.frontier.interface import FIRST, LAST, PREREQUISITE
from tests.frontier.moves import SHOP, add, beside, drain, entry, lease_one, set_gate, take_one


async def test_priority_then_age_and_each_key_once(open_frontier):
    frontier = await open_frontier()
    add(frontier, "last", priority=LAST)
    add(frontier, "b", "a", "c", "a")
    add(frontier, "first", priority=FIRST)
    assert await drain(frontier) == ["first", "b", "a", "c", "last"]
    add(frontier, "a")
    assert await drain(frontier) == []
    await frontier.close()


async def test_a_long_queue_keeps_its_order_through_a_restart(open_frontier):
    frontier, priorities = await open_frontier(), {str(n): n % 3 for n in range(900)}
    for name, priority in priorities.items():
        add(frontier, name, priority=priority)
    await frontier.close()
    frontier = await open_frontier()
    assert (await frontier.census())[SHOP].queued == 900
    assert await drain(frontier) == sorted(priorities, key=priorities.get, reverse=True)
    await frontier.close()


async def test_a_lease_carries_its_entry_whole(open_frontier):
    frontier = await open_frontier()
    queued = replace(entry("a", priority=-7), key=2**63 - 1, payload=b"\x00\xff a|b\n")
    frontier.add(queued)
    assert (await lease_one(frontier)).entry == queued
    await frontier.close()


async def test_the_gate_limits_requests_in_flight(open_frontier):
    frontier = await open_frontier()
    add(frontier, *"abcde")
    (permit, _), *others = (await frontier.take(10)).grants
    assert not others
    set_gate(frontier, permit=permit, limit=3)
    assert len((await frontier.take(10)).grants) == 3
    turn = await frontier.take(10)
    assert (turn.grants, turn.wait, turn.leased) == ([], None, 4)
    await frontier.close()


async def test_a_closed_domain_holds_up_no_other(open_frontier):
    frontier = await open_frontier()
    add(frontier, "slow")
    add(frontier, "quick", domain="other.test")
    set_gate(frontier, paused_until=frontier.now() + 100)
    assert await drain(frontier) == ["quick"]
    assert 50 < (await frontier.take(1)).wait <= 101
    await frontier.close()


async def test_ready_domains_take_turns(open_frontier):
    frontier = await open_frontier()
    for domain in "abc":
        add(frontier, "1", "2", "3", domain=domain)
    domains = [(await lease_one(frontier)).entry.domain for _ in range(9)]
    assert [sorted(domains[n : n + 3]) for n in (0, 3, 6)] == [list("abc")] * 3
    await frontier.close()


async def test_spacing_counts_from_sending_and_an_unused_permit_is_free(open_frontier):
    frontier = await open_frontier()
    add(frontier, *"abc")
    set_gate(frontier, limit=4, spacing=100)
    (unused, _), *others = (await frontier.take(10)).grants
    assert not others
    frontier.settle(SHOP, unused)
    used, _ = await take_one(frontier)
    frontier.sent(used)
    frontier.settle(SHOP, used)
    turn = await frontier.take(10)
    assert not turn.grants and 50 < turn.wait <= 101
    await frontier.close()


async def test_a_released_request_keeps_its_place(open_frontier):
    frontier = await open_frontier()
    add(frontier, "a", "b")
    frontier.release(await lease_one(frontier))
    assert await drain(frontier) == ["a", "b"]
    await frontier.close()


async def test_a_retry_waits_without_blocking_and_is_no_duplicate(open_frontier):
    frontier = await open_frontier()
    add(frontier, "a", "b")
    lease, failed_at = await lease_one(frontier), frontier.now()
    frontier.requeue(lease, entry("a", priority=FIRST, wait=1.5))
    names = await drain(frontier)
    while "a" not in names:
        await asyncio.sleep((await frontier.take(0)).wait)
        names += await drain(frontier)
    assert frontier.now() >= failed_at + 1.45
    assert names == ["b", "a"]
    await frontier.close()


async def test_parked_requests_share_one_prerequisite_and_survive_a_restart(open_frontier):
    frontier = await open_frontier()
    add(frontier, "a", "b")
    for lease in [await lease_one(frontier), await lease_one(frontier)]:
        frontier.park(lease, "rules", entry("prerequisite", priority=PREREQUISITE))
    await frontier.close()
    frontier = await open_frontier()
    assert (await frontier.census())[SHOP].queued == 3
    assert await drain(frontier) == ["prerequisite"]
    frontier.unpark(SHOP, "rules")
    assert await drain(frontier) == ["a", "b"]
    await frontier.close()


async def test_urgent_permits_go_first_and_obey_the_gate(open_frontier):
    frontier = await open_frontier()
    add(frontier, "queued")
    turn = await frontier.take(10, urgent=[SHOP, SHOP])
    assert [lease for _, lease in turn.grants] == [None]
    assert list(turn.closed) == [SHOP]
    frontier.settle(SHOP, turn.grants[0][0])
    assert not (await frontier.take(10, max_leases=0)).grants
    assert await drain(frontier) == ["queued"]
    await frontier.close()


async def test_an_unfinished_pass_resumes_with_what_was_leased(open_frontier):
    frontier = await open_frontier()
    add(frontier, "done", "leased", "queued")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    frontier.finish(await lease_one(frontier), visited=True)
    await lease_one(frontier)
    await frontier.close()
    frontier = await open_frontier()
    assert await frontier.claim_seeding()
    assert not frontier.wants_seeds(SHOP) and frontier.wants_seeds("new.test")
    add(frontier, "done")
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.pass_number, lease.visited) == (b"leased", 1, 1)
    assert await drain(frontier) == ["queued"]
    await frontier.close()


async def test_a_new_pass_forgets_duplicates_and_asks_again_for_what_was_given_up(open_frontier):
    frontier = await open_frontier()
    add(frontier, "broken", "fine")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    frontier.give_up(await lease_one(frontier), b"broken, with its history")
    await drain(frontier)
    assert (await frontier.census())[SHOP].given_up == 1
    await frontier.close()
    frontier = await open_frontier()
    assert frontier.wants_seeds(SHOP)
    assert await drain(frontier) == []
    add(frontier, "broken", "fine")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.pass_number, lease.visited) == (b"fine", 2, 0)
    assert await drain(frontier) == ["broken, with its history"]
    await frontier.close()


async def test_a_halted_pass_of_nothing_but_failures_carries_over_into_a_new_one(open_frontier):
    frontier = await open_frontier()
    add(frontier, "refused", "fine")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    refused = await lease_one(frontier)
    await drain(frontier)
    frontier.requeue(refused, entry("refused", priority=FIRST))
    set_gate(frontier, halted_until=1e11)
    await frontier.close()
    frontier = await open_frontier(reopen=lambda _, gate, __: replace(gate, halted_until=0))
    add(frontier, "refused", "fine")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    assert await drain(frontier) == ["fine", "refused"]
    await frontier.close()


async def test_a_pass_that_loses_its_login_starts_again_under_the_same_number(open_frontier):
    frontier = await open_frontier()
    add(frontier, "login", "account")
    assert await frontier.claim_seeding()
    frontier.mark_seeded()
    frontier.pin(SHOP, restart=True)
    frontier.finish(await lease_one(frontier))
    await frontier.close()
    frontier = await open_frontier()
    assert frontier.wants_seeds(SHOP)
    add(frontier, "login")
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.pass_number) == (b"login", 1)
    assert await drain(frontier) == []
    await frontier.close()


async def test_known_keys_are_duplicates_unless_asked_for_again(open_frontier):
    frontier = await open_frontier()
    frontier.know(SHOP, [entry("known").key] * 2, visited=True)
    add(frontier, "known")
    assert await drain(frontier) == []
    frontier.add(entry("known"), again=True)
    lease = await lease_one(frontier)
    assert (lease.entry.payload, lease.visited) == (b"known", 1)
    frontier.give_up(lease, b"once more")
    frontier.revive(SHOP)
    assert await drain(frontier) == ["once more"]
    assert (await frontier.census())[SHOP].given_up == 0
    await frontier.close()


async def test_crawls_share_gates_and_notes_but_not_queues(open_frontier):
    frontier = await open_frontier("one")
    add(frontier, "mine")
    frontier.settle(SHOP, None, lambda gate: replace(gate, learned_delay=7), {"rules": b"text"})
    await frontier.close()
    frontier = await open_frontier("two")
    add(frontier, "theirs", "more")
    permit, lease = await take_one(frontier)
    assert lease.entry.payload == b"theirs"
    assert (permit.gate.learned_delay, permit.notes) == (7, {"rules": b"text"})
    frontier.settle(SHOP, permit)
    assert not (await take_one(frontier))[0].notes
    await frontier.close()


async def test_crawls_that_run_together_pass_one_gate_and_keep_each_others_halts(open_frontier):
    one = await open_frontier("one")
    add(one, "mine")
    add(one, "halted", domain="halted.test")
    set_gate(one, "halted.test", halted_until=1e11)
    permit, _ = await take_one(one)
    lifting = open_frontier("two", lambda _, gate, __: replace(gate, halted_until=0))
    two = await beside(lifting, one)
    add(two, "theirs")
    add(two, "halted", domain="halted.test")
    turn = await two.take(10)
    assert not turn.grants and (turn.is_unsettled or turn.wait < 1)
    one.settle(SHOP, permit, None, {"rules": b"text"})
    await one.take(0)
    await asyncio.sleep(0.05)
    [(permit, lease)] = (await two.take(10)).grants
    assert (lease.entry.payload, permit.notes) == (b"theirs", {"rules": b"text"})
    await one.close()
    await two.close()


async def test_opening_reopens_the_gates(open_frontier):
    frontier = await open_frontier()
    add(frontier, "a")
    set_gate(frontier, halted_until=1e11)
    assert await drain(frontier) == []
    await frontier.close()
    frontier = await open_frontier(reopen=lambda _, gate, __: replace(gate, halted_until=0))
    assert await drain(frontier) == ["a"]
    await frontier.close()


async def test_a_busy_domain_gets_urgent_permits_only_and_keeps_its_place(open_frontier):
    frontier = await open_frontier()
    add(frontier, "a", "b")
    add(frontier, "other", domain="other.test")
    turn = await frontier.take(10, busy=[SHOP])
    assert [permit.domain for permit, _ in turn.grants] == ["other.test"]
    assert turn.wait is None
    [(permit, lease)] = (await frontier.take(10, urgent=[SHOP], busy=[SHOP])).grants
    assert lease is None
    frontier.settle(SHOP, permit)
    assert not (await frontier.take(10, busy=[SHOP])).grants
    assert await drain(frontier) == ["a", "b"]
    await frontier.close()
