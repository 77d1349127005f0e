"""What is done to a crawl. The seed fixes the faults, their order, victims and lengths."""

import signal
import time
from collections import Counter

LEASE_TIMEOUT = 2
WORKERS = 3


class Faults:
    def __init__(self, cluster, postgres, command, random):
        self._cluster, self._postgres = cluster, postgres
        self._command, self._random = command, random
        self.workers = [cluster.start(*command) for _ in range(WORKERS)]
        self.thaws = []  # (worker's name, time.monotonic())
        self.struck = Counter()

    def plan(self, rounds):
        kinds = [self.kill, self.freeze, self.restart_redis, self.restart_postgres]
        faults = [*kinds, self.kill_while_postgres_is_away, self.fail_over_redis] * rounds
        self._random.shuffle(faults)
        return faults

    def strike(self, fault):
        self.check_workers()
        fault()
        self.struck[fault.__name__] += 1

    def check_workers(self):
        for worker in self.workers:
            assert worker.process.poll() is None, f"{worker.name} exited:\n{worker.output}"

    def kill(self):
        victim = self._random.randrange(WORKERS)
        self.workers[victim].kill()
        self.workers[victim] = self._cluster.start(*self._command)

    def freeze(self):
        victim = self._random.choice(self.workers)
        victim.process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE_TIMEOUT * self._random.uniform(0.75, 2))
        self.thaws.append((victim.name, time.monotonic()))
        victim.process.send_signal(signal.SIGCONT)

    def restart_redis(self):
        redis = self._cluster.redis.primary
        redis.stop_signal = self._random.choice([signal.SIGTERM, signal.SIGKILL])
        redis.stop()
        self._outage()
        redis.start()

    def fail_over_redis(self):
        """The primary dies, and Sentinel promotes a replica that lacks the last moves."""
        redis = self._cluster.redis
        redis.cut_replication()
        time.sleep(self._random.uniform(0.3, 0.6))
        redis.kill_primary()

    def restart_postgres(self):
        self._postgres.stop()
        self._outage()
        self._postgres.start()

    def kill_while_postgres_is_away(self):
        """The victim then holds many pages that are fetched and not stored."""
        victim = self._random.randrange(WORKERS)
        self._postgres.stop()
        self._outage()
        self.workers[victim].kill()
        self._postgres.start()
        self.workers[victim] = self._cluster.start(*self._command)

    def _outage(self):
        time.sleep(LEASE_TIMEOUT * self._random.uniform(0.25, 1.5))
