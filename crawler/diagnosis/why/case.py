"""Everything that is known about the URL in question. No request is sent for it."""

from datetime import datetime

from w3lib.url import safe_url_string

from crawler.command_base import BaseCommand
from crawler.config.domains import Domains
from crawler.db.pools.store import domain_names
from crawler.db.read import url_history
from crawler.db.sql.columns import utc_now
from crawler.monitoring.overview import Survey
from crawler.monitoring.states import NOT_REACHED
from crawler.monitoring.words import from_now
from crawler.urls import host_of


class Case:
    def __init__(self, command: BaseCommand, url: str) -> None:
        config, database = command.config, command.database
        domains = Domains(config, domain_names(database))
        self.command = command
        self.now = utc_now()
        self.asked = url = safe_url_string(url).partition("#")[0]
        self.page = url_history.page_at(database, domains.of_url(url), url)
        self.url: str = self.page.url if self.page else url
        self.domain = domains.of_url(self.url)
        self.options = domains.options(self.domain)
        self.is_configured = domains.configured_as(host_of(self.url)) is not None
        self.attempts = url_history.latest_attempts(database, self.domain, {url, self.url})
        survey = Survey(database, config, self.now)
        self.condition = survey.conditions.get(self.domain, NOT_REACHED)
        self.workers = survey.workers

    def when(self, moment: datetime) -> str:
        return f"{moment:%Y-%m-%d %H:%M:%S} UTC ({from_now(moment, self.now)})"
