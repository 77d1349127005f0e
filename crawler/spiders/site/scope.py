"""Which URLs belong to the site spider's crawl."""

from w3lib.url import safe_url_string

from crawler import urls
from crawler.config.domains import Domains
from crawler.config.edited_files import EditedFiles
from crawler.config.schema import Config, DomainOptions
from crawler.db.connection import open_database
from crawler.db.control.orders import added_urls
from crawler.db.listings.coverage import IS_WATCHED
from crawler.db.listings.read import listings
from crawler.db.models import ListingRow
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.errors import BadInput
from crawler.key_set import KeySet
from crawler.spiders.site.actions import path_acts, query_acts
from crawler.spiders.site.arguments import Arguments
from crawler.spiders.site.plan import Plan
from crawler.urls import matches


class Scope:
    """The config's domains, or those of the `-a` arguments: `url`, `urls` or `only` one domain."""

    def __init__(
        self,
        domains: Domains,
        url: str | None = None,
        urls_file: str | None = None,
        only: str | None = None,
        *,
        follows: bool = True,
        watching: bool = False,
        files: EditedFiles | None = None,
    ) -> None:
        """`files` hears of each list before it is read."""
        self._domains, config = domains, domains.config
        arguments = Arguments.checked(domains, url, urls_file, only, follows=follows)
        self.follows = follows
        self.plan = Plan(domains, arguments, files, earlier={})
        self.is_edited = False
        self.has_listings = not arguments.gives_urls
        self._takes_any_added_url = not arguments.gives_urls and only is None
        self.drop_added()
        may_be_fed = config.uses_redis or config.watchlist or (config.domains and watching)
        if not (self.plan.origins or may_be_fed or _has_added_urls(config)):
            raise BadInput(
                "nothing to crawl: give -a url=URL, or name a watchlist or domains with "
                "start_urls in treadlight.yaml (`treadlight init` writes one)"
            )

    def take_up(self, plan: Plan) -> None:
        self.plan, self.is_edited = plan, True

    def covers(self, host: str) -> bool:
        return self.plan.covers(self._domains, host)

    def options(self, url: str) -> DomainOptions | None:
        """Those of the URL's domain, or None when it is outside the crawl."""
        host = urls.host_of(url)
        return self._domains.options(host) if self.plan.covers(self._domains, host) else None

    def is_same_site(self, url: str, other: str) -> bool:
        return self._domains.of_url(url) == self._domains.of_url(other)

    def follows_alike(self, link: str, plainer: str) -> bool:
        """Whether no pattern of `follow` asks for what the first URL has and the second lacks."""
        options = self.options(link)
        asking = (each for each in (options and options.follow) or () if matches([each], link))
        return all(matches([each], plainer) for each in asking)

    def acts(self, link: str, page_url: str | None = None) -> bool:
        """Whether it acts, and no pattern of `follow` asks for that.

        `^/p/` asks for `/p/1`, and not for `/p/1?add-to-cart=1`.
        """
        if path_acts(link):
            options = self.options(link)
            return not (options and matches(options.follow or (), link))
        address, _, query = link.partition("?")
        return bool(query) and query_acts(link, page_url) and self.follows_alike(link, address)

    def covered_domains(self) -> set[str]:
        return self.plan.covered_domains(self._domains)

    def takes_listings_of(self, domain: str) -> bool:
        return self._takes_any_added_url or domain in self.plan.names

    def adopts(self, url: str) -> bool:
        """Take an added URL as a start URL, unless this crawl is of other URLs or domains."""
        is_mine = self._takes_any_added_url or (
            self.plan.hosts is None and self.covers(urls.host_of(url))
        )
        if is_mine:
            self._added.add(key_of_url(safe_url_string(url)))
            self._added_hosts.update(urls.host_and_parents(urls.host_of(url)))
        return is_mine

    def drop_added(self) -> None:
        self._added, self._added_hosts = KeySet(), set[str]()

    def leaves_out(self, domain: str) -> bool:
        if self.plan.hosts is None:
            return not (self.covers(domain) or domain in self._added_hosts)
        return domain not in self.plan.hosts_and_parents

    def starts_at(self, key: int) -> bool:
        return key in self._added or key in self.plan.start_urls.keys

    def still_wants(
        self, url: str, entry_url: str | None, depth: int, start_key: int | None
    ) -> bool:
        options = self.options(url)
        if options is None or matches(options.deny, url):
            return False
        asked_as = (url, entry_url or url)
        has_list = options.sitemap != () or bool(options.catalogue)
        if not self.follows:
            may_be_reached = False
        elif options.follow:
            may_be_reached = any(matches(options.follow, each) for each in asked_as)
        else:
            may_be_reached = options.follow is None or has_list
        # No link is known to lead to the first. An earlier version followed the second.
        if options.sitemap == () and (start_key is not None or self.acts(url)):
            may_be_reached = False
        if may_be_reached and (options.max_depth is None or depth <= options.max_depth):
            return True
        if start_key is not None and self.starts_at(start_key):
            return True
        return any(map(self.starts_at, map(key_of_url, asked_as)))


def _has_added_urls(config: Config) -> bool:
    """Without making a database to look into."""
    if not (config.database_url or config.state_dir.exists()):
        return False
    database = open_database(config.database)
    try:
        by_hand = listings(database, IS_WATCHED, ListingRow.line.is_(None))
        return bool(added_urls(database) or [*by_hand])
    finally:
        database.dispose()
