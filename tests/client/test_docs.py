import re
import subprocess
import sys

import pytest

from crawler.db.connection import open_database
from crawler.db.pools.store import import_proxies
from proxies.proxy import Proxy
from tests.support.paths import ROOT
from tests.support.replies import content, robots

NO_REACTOR = "import sys; print('reactor', 'twisted.internet.reactor' in sys.modules)"


@pytest.mark.slow
def test_the_examples_run_and_start_no_reactor(web, project):
    site = web.site({"/robots.txt": robots("Disallow: /private"), "/kettle": content("kettle")})
    engine = open_database(f"sqlite:///{project.state_dir}/treadlight.db")
    import_proxies(engine, [Proxy("127.0.0.1", 1)], ["shop.example"])
    engine.dispose()
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    script = (
        "\n".join([*examples, NO_REACTOR])
        .replace("https://shop.example", site.origin)
        .replace('"request_delay": 3', '"request_delay": 0, "request_jitter": 0')
    )
    run = subprocess.run(
        [sys.executable, "-c", script], env=project.environment, capture_output=True, text=True
    )
    assert run.stdout.splitlines() == [
        "6 characters",
        "skipped: 404",
        "limit 4",
        "allowed False",
        "http 127.0.0.1 1",
        "reactor False",
    ], run.stderr
