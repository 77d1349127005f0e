"""What the log, the summary and `why` say of a domain's catalogue."""

from crawler.db.write.records import KnownCatalogue
from crawler.extraction.catalogues.platforms import Platform
from crawler.monitoring.words import one_line, plural


def catalogue_in_words(known: KnownCatalogue) -> str:
    """As of its latest round."""
    name = f"{Platform(known.platform).label} catalogue" if known.platform else "catalogue"
    gave = f"gave the prices of {plural(known.products, 'product')}"
    if not known.problem:
        return f"its {name} {gave}"
    problem = one_line(known.problem)
    if known.products:
        return f"its {name} {gave}, but {problem}. The other pages are fetched one by one"
    return f"its {name} {problem}. Its pages are fetched one by one"
