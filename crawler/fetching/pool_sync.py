"""Tells other workers what this one has learned of a proxy, through the domain's notes."""

import json

from crawler.fetching.pool_registry import Route
from crawler.frontier.interface import Notes
from crawler.politeness.blame import Blame
from proxies.pool import Pool
from proxies.standing import Standing

_STANDING, _USES = "standing", "uses"
_LATELY = 120
_SHARED_FIELDS = (
    "changed_at",
    "last_used_at",
    "last_success_at",
    "failures_in_a_row",
    "doubts",
    "trial_at",
    "failed_trials",
    "turn",
    "spaced_until",
    "busy_until",
    "busy_in_a_row",
    "trouble",
)


def notes_on(route: Route, blame: Blame, now: float) -> dict[str, bytes]:
    """On the proxies whose standing an attempt may have changed."""
    notes: dict[str, bytes] = {}
    for proxy_id in (blame.convicted or blame.acquitted, route.proxy_id):
        if route.pool and (standing := route.pool.standings.get(proxy_id or 0)):
            notes |= _notes_on(route.pool, standing, now)
    return notes


def notes_on_use(pool: Pool, standing: Standing) -> dict[str, bytes]:
    """On how much of the proxy's hourly budget this worker has spent."""
    worker = pool.rules.worker
    if not (minutes := standing.usage.by_worker.get(worker)):
        return {}
    return {f"{_USES} {_name(standing)} {worker}": json.dumps(list(minutes.items())).encode()}


def notes_for_newcomer(pool: Pool, now: float) -> dict[str, bytes]:
    """On the proxies that were used too lately for it to have read of that in the database."""
    notes: dict[str, bytes] = {}
    for standing in sorted(pool.made.values(), key=lambda each: each.last_used_at or 0):
        if standing.in_flight or (standing.last_used_at or 0) > now - _LATELY:
            notes |= _notes_on(pool, standing, now)
    return notes


def _notes_on(pool: Pool, standing: Standing, now: float) -> dict[str, bytes]:
    standing.changed_at = now
    shared = {field: getattr(standing, field) for field in _SHARED_FIELDS}
    name = f"{_STANDING} {_name(standing)} {standing.revision}"
    return {name: json.dumps(shared).encode(), **notes_on_use(pool, standing)}


def _name(standing: Standing) -> str:
    return f"{standing.proxy.id} {standing.assignment_id}"


def read_notes(pool: Pool, notes: Notes, now: float) -> None:
    """Notes come oldest first, so the order of rotation carries over."""
    for name, note in notes.items():
        if not name.startswith((_STANDING, _USES)):
            continue
        kind, proxy_id, assignment_id, detail = name.split(" ", 3)
        standing = pool.standings.get(int(proxy_id))
        if standing is None or standing.assignment_id != int(assignment_id):
            continue
        if kind == _USES:
            standing.usage.merge(detail, dict(json.loads(note)))
            pool.review_budget(standing, now)
        elif standing.revision == int(detail):
            _catch_up(pool, standing, json.loads(note))


def _catch_up(pool: Pool, standing: Standing, shared: dict[str, float]) -> None:
    if shared["changed_at"] > standing.changed_at:
        was_used = (shared["last_used_at"] or 0) > (standing.last_used_at or 0)
        for field in _SHARED_FIELDS:
            if field in shared and (field != "last_used_at" or was_used):
                setattr(standing, field, shared[field])
        pool.refile(standing, used=was_used)
