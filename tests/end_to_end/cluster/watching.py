"""Who asked a site for what, and who is at work."""

from pathlib import Path

from redis import Redis

from tests.support.loopback import wait_until

SAMPLES = Path(__file__).with_name("samples")


def senders(visits):
    return [visit.headers["X-Worker"] for visit in visits]


def stored_paths(cluster, site):
    rows = cluster.project.export("pages", "--domain", site.host)
    return sorted(row["url"].removeprefix(site.origin) for row in rows)


def await_workers(cluster, number):
    with Redis.from_url(cluster.redis.url) as client:
        wait_until(lambda: client.zcard("treadlight:workers") >= number, f"{number} workers")


def once(event, reply):
    """Holds the answer back until the event is set."""

    def answer(visit):
        event.wait(30)
        return reply

    return answer
