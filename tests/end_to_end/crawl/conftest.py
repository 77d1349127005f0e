"""Starting a crawl is slow, so a module's tests may share one that covers many sites."""

import pytest

from tests.support.outcome import Outcome


@pytest.fixture(scope="module")
def crawl_together(shared_project):
    """Each keyword names a site, or a site and its domain's settings, in the Outcome."""

    def crawl(*, status=0, **named):
        pairs = {name: it if isinstance(it, tuple) else (it, {}) for name, it in named.items()}
        shared_project.configure(dict(pairs.values()))
        run = shared_project.crawl(status=status)
        return Outcome(shared_project, run, **{name: site for name, (site, _) in pairs.items()})

    return crawl
