import argparse

from crawler.commands import pause


class Command(pause.Command):
    summary = "Let a paused or halted domain be crawled again"
    examples = ("resume shop.example",)

    def execute(self, opts: argparse.Namespace) -> None:
        from crawler.db.control.orders import resume_domain
        from crawler.db.sql.columns import utc_now
        from crawler.monitoring.overview import Survey

        domain = self.known_domain(opts.domain)
        resume_domain(self.database, domain)
        survey = Survey(self.database, self.config, utc_now())
        if above := [name for name in survey.awaited_resumes(domain) if name != domain]:
            state = survey.conditions[domain].state.shown
            print(f"{domain} stays {state} until you also resume {', '.join(sorted(above))}.")
        else:
            print(f"{domain} is resumed. A pause that the site asked for still runs its course.")
