import logging
import time
from collections.abc import Callable

from sqlalchemy import Engine

from crawler.config.schema import Config
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import writing_alone
from crawler.db.sql.transactions import reading
from crawler.monitoring.alerts import rules, store
from crawler.monitoring.alerts.outbox import Outbox, drop_orphans
from crawler.monitoring.alerts.queries import take_snapshot
from crawler.monitoring.alerts.recipients import alert_recipients, rule_recipients
from crawler.monitoring.alerts.remit import CheckingWorker, remit_of
from crawler.monitoring.words import one_line

logger = logging.getLogger(__name__)


class Watchdog:
    """Checks for alerts and delivers them. Any number of processes may, at the same moment.

    Every method blocks, and raises ServiceUnavailable when the database is away.
    """

    def __init__(
        self,
        config: Config,
        engine: Engine,
        clock: Callable[[], float] = time.time,
        *,
        checker: CheckingWorker | None = None,
    ) -> None:
        self._config = config
        self._engine = engine
        self._clock = clock
        self._checker = checker
        self._outbox = Outbox(engine, alert_recipients(config.alerts), clock)

    def check(self) -> None:
        self.evaluate()
        self.deliver()

    def evaluate(self) -> None:
        """Fires, revises and resolves alerts. It writes only when one of those is due."""
        with reading(self._engine) as connection:
            snapshot = take_snapshot(connection, self._config, self._clock())
            found = rules.findings(snapshot, self._config.alerts)
            remit = remit_of(connection, self._config, self._checker, utc(snapshot.now))
            new = [f for f in found if f.key not in snapshot.open and remit.may_fire(f.domain)]
            new = store.unannounced(connection, new, snapshot.now)
            outdated = store.outdated(connection, [f for f in found if remit.may_change(f.key)])
        over = sorted(filter(remit.may_change, snapshot.open.keys() - {f.key for f in found}))
        if not (new or over or outdated):
            return
        with writing_alone(self._engine) as connection:
            new, now = store.unannounced(connection, new, snapshot.now), self._clock()
            events = store.resolve(connection, over, snapshot, now)
            events += store.fire(connection, new, now, remit.digest)
            events += store.revise(connection, outdated)
            events = [event._replace(body=one_line(event.body)) for event in events]
            self._outbox.add(connection, events)
        for event in events:
            logger.warning("%s: %s", event.title, event.body)

    def deliver(self) -> None:
        """The alerts. `PriceAlerts` sends the events of rules, from the same table."""
        self._outbox.deliver()
        alerts = self._config.alerts
        recipients = [*alert_recipients(alerts), *rule_recipients(alerts.rules)]
        drop_orphans(self._engine, recipients, self._clock())
