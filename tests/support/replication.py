"""Real Redis servers that replicate, speak TLS, and are watched by a Sentinel."""

import signal
from urllib.parse import quote

import redis
import trustme

from tests.support.loopback import free_port, wait_until
from tests.support.programs import Server
from tests.support.stores import Redis

NAME = "crawl"
PASSWORD, SENTINEL_PASSWORD = "s3cret/of@redis", "s3cret&of+sentinel"
_NEVER = 3_600_000


class Certificates:
    """A private CA, and its certificate for 127.0.0.1."""

    def __init__(self, folder):
        authority = trustme.CA()
        self.ca, self._own = folder / "ca.pem", folder / "server.pem"
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self._own)

    def options(self, port):
        return [
            *("--tls-port", port),
            *("--tls-cert-file", self._own),
            *("--tls-key-file", self._own),
            *("--tls-ca-cert-file", self.ca),
            *("--tls-auth-clients", "no"),
        ]


class Guarded(Redis):
    """With a password. Given certificates, it also speaks TLS, on `tls_port`."""

    def __init__(self, certificates=None):
        self.tls_port = free_port()
        tls = certificates.options(self.tls_port) if certificates else ()
        super().__init__("--requirepass", PASSWORD, "--masterauth", PASSWORD, *tls)

    @property
    def url(self):
        return f"redis://:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/0"


class Sentinel(Server):
    """Its own quorum. Given certificates, it speaks TLS to its servers, and on `tls_port`."""

    program = "redis-server"

    def __init__(self, primary_port, certificates=None):
        super().__init__()
        self.tls_port = free_port()
        tls = certificates and [*certificates.options(self.tls_port), "--tls-replication", "yes"]
        self._options = tls or []
        (self.folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\nrequirepass {SENTINEL_PASSWORD}\n"
            f"sentinel monitor {NAME} 127.0.0.1 {primary_port} 1\n"
            f"sentinel auth-pass {NAME} {PASSWORD}\n"
            f"sentinel down-after-milliseconds {NAME} {_NEVER}\n"
            f"sentinel failover-timeout {NAME} 3000\n"
        )

    def arguments(self):
        return ["sentinel.conf", "--sentinel", *self._options]

    def ask(self, *command):
        with redis.Redis(
            "127.0.0.1", self.port, password=SENTINEL_PASSWORD, decode_responses=True, protocol=2
        ) as client:
            return client.execute_command("SENTINEL", *command)

    @property
    def primary_port(self):
        return int(self.ask("GET-MASTER-ADDR-BY-NAME", NAME)[1])

    def can_promote(self, port):
        rows = [dict(zip(row[::2], row[1::2], strict=True)) for row in self.ask("REPLICAS", NAME)]
        return any(
            (row["port"], row["flags"], row["master-link-status"]) == (str(port), "slave", "ok")
            for row in rows
        )


def sentinel_url(*ports, scheme="redis"):
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return (
        f"{scheme}+sentinel://:{quote(PASSWORD, safe='')}@{hosts}/{NAME}/0"
        f"?sentinel_password={quote(SENTINEL_PASSWORD, safe='')}"
    )


def replicate(primary, replica):
    replica.ask("REPLICAOF", "127.0.0.1", primary.port)
    await_copy(primary, replica)


def await_copy(primary, replica):
    written = primary.ask("INFO")["master_repl_offset"]

    def has_it_all():
        info = replica.ask("INFO")
        return info["master_link_status"] == "up" and info["slave_repl_offset"] >= written

    wait_until(has_it_all, "the replica to catch up")


class Replicated:
    """A primary, a replica and a Sentinel, which fails over only when a test means it to."""

    def __init__(self):
        self.primary, self.replica = Guarded(), Guarded()
        self.sentinel = Sentinel(self.primary.port)

    @property
    def url(self):
        return sentinel_url(self.sentinel.port)

    def start(self):
        replicate(self.primary.start(), self.replica.start())
        self.sentinel.start()
        return self

    def close(self):
        for server in (self.sentinel, self.replica, self.primary):
            server.close()

    def cut_replication(self):
        """The replica keeps what it has, and gets no more."""
        wait_until(lambda: self.sentinel.can_promote(self.replica.port), "Sentinel to see both")
        await_copy(self.primary, self.replica)
        self.replica.ask("CONFIG", "SET", "masterauth", "wrong")
        self.primary.ask("CLIENT", "KILL", "TYPE", "replica")

    def switch_over(self):
        """As an operator does. The old primary is told only some seconds later."""
        self.sentinel.ask("FAILOVER", NAME)
        self._await_promotion()

    def kill_primary(self):
        """Returns once Sentinel has noticed and replaced it, and it is back as the replica."""
        self.primary.stop_signal = signal.SIGKILL
        self.primary.stop()
        self.sentinel.ask("SET", NAME, "down-after-milliseconds", 500)
        self._await_promotion()
        self.sentinel.ask("SET", NAME, "down-after-milliseconds", _NEVER)
        self.replica.start().ask("REPLICAOF", "127.0.0.1", self.primary.port)

    def _await_promotion(self):
        wait_until(lambda: self.sentinel.primary_port == self.replica.port, "a failover")
        self.primary, self.replica = self.replica, self.primary
        self.primary.ask("CONFIG", "SET", "masterauth", PASSWORD)
