import re
from importlib.resources import files

import pytest

from crawler.config.domains import Domains
from crawler.config.headers import revealed
from crawler.config.load import load_config
from crawler.db.connection import open_database
from crawler.errors import BadInput


@pytest.fixture
def load(tmp_path):
    def loaded(text, encoding="utf-8"):
        (tmp_path / "treadlight.yaml").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "treadlight.yaml")

    return loaded


def test_domains_inherit_from_the_fetcher(load, tmp_path):
    config = load(
        "fetcher: {request_delay: 1m, timeout: 5}\n"
        "domains:\n  Bücher.Example.: {timeout: 1.5h, follow: no}\n  bare.example:\n"
    )
    shop = config.domains["xn--bcher-kva.example"]
    assert (shop.request_delay, shop.timeout, shop.follow) == (60, 5400, ())
    assert config.domains["bare.example"].cache_dir == tmp_path / ".treadlight" / "cache"


def test_a_base_url_alone_names_a_site(load):
    config = load("fetcher: {base_url: 'https://www.shop.example/a'}")
    assert config.domains["shop.example"].first_urls == ("https://www.shop.example/a",)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_from_a_windows_editor_reads_the_same(load, encoding):
    assert load("# Läden\r\nstate_dir: Läden\r\n", encoding).state_dir.name == "Läden"


def test_variables_stay_text_and_anchors_merge(load, monkeypatch):
    monkeypatch.setenv("AGENT", "bot: {1} #2")
    config = load("fetcher: &all\n  user_agent: ${AGENT}\ndomains: {a.test: {<<: *all}}")
    assert config.domains["a.test"].user_agent == "bot: {1} #2"


def test_the_starter_file_is_valid_with_every_example_switched_on(load):
    starter = files("crawler.config").joinpath("starter.yaml").read_text()
    assert load(starter).domains == {}
    switched_on = re.sub(r"# (?!database_url)( *[a-z_.]+:)", r"\1", starter)
    assert "shop.example" in load(switched_on).domains


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fetcher:\n  request_dealy: 1", ":2: fetcher.request_dealy: .*did you mean request_delay"),
        ("\nrequest_delay: 1", ":2: .*belongs under fetcher"),
        ("fetcher:\n  timeout: soon", ":2: fetcher.timeout: 'soon' is not a duration"),
        ("fetcher:\n  request_delay: -1", "not a duration"),
        ("fetcher:\n  concurrency: 0", "greater than or equal to 1"),
        ("max_wait: 1\nmax_wait: 2", ":2: max_wait is given twice"),
        ("database_url: ${NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE is not set"),
        ("fetcher:\n\ttimeout: 1", ":2: not valid YAML.*tabs"),
        ("fetcher:\n  request_delay:5\n  timeout: 1", ":2: .*a space after the colon"),
        ('domains:\n  a.test:\n    deny: ["\\d+"]', ":3: .*single quotes"),
        ("domains:\n  a.test:\n    deny: [[?&]sort=]", ":3: .*single quotes"),
        ("domains:\n  a.test:\n    deny: ['']", ":3: .*would match every URL"),
        ("domains:\n  a.test:\n    fields:\n      price: #price", ":4: .*quotes around"),
        ("\nredis_url: 127.0.0.1:6379", ":2: redis_url: write it like redis://"),
        ("domains: [a.test]", "should hold `key: value` lines"),
        ("domains:\n  https://a.test/: {}", ":2: .*is not a domain"),
        ("domains:\n  a.test:\n    start_urls:\n    - ftp://a.test", ":4: .*cannot be fetched"),
        ("domains:\n  a.test: {start_urls: [http://b.test]}", "on another domain"),
        ("domains:\n  a.test: {deny: ['*.pdf']}", "not a regular expression"),
        ("domains:\n  a.test: {deny: 'a{99999999999}'}", "not a regular expression"),
        ("domains:\n  a.test: {base_url: 'http://me:pw@b.test'}", "its URL http://b.test is"),
        ('state_dir: "data\\01"', "state_dir: holds a NUL"),
        ("state_dir: ~no-such-user/state", ":1: state_dir: .*write ~/ for your own"),
        (f"fetcher: {{ca_file: {'x' * 300}}}", "cannot read .*too long"),
        ('fetcher: {user_agent: "a\\nX-Evil: 1"}', "one line of ASCII"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(BadInput, match=message):
        load(text)


def test_a_database_in_the_home_folder_is_not_under_the_configs(load, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    open_database(load("database_url: sqlite:///~/a.db").database).dispose()
    assert (tmp_path / "home" / "a.db").exists()


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("www.shop.example", "shop.example"),
        ("a.img.shop.example", "shop.example"),
        ("www.pooled.example", "pooled.example"),
        ("tea.myshopify.com", "myshopify.com"),
        ("notshop.example", "notshop.example"),
        ("www.other.co.uk", "other.co.uk"),
        ("127.0.0.9", "127.0.0.9"),
        ("localhost", "localhost"),
    ],
)
def test_a_pool_may_widen_a_domain_but_never_splits_one(load, host, domain):
    pooled = ["img.shop.example", "www.pooled.example", "myshopify.com"]
    domains = Domains(load("domains: {shop.example: {request_delay: 9}}"), pooled)
    assert domains.of_host(host) == domain
    assert (domains.options(domain).request_delay == 9) == host.endswith(".shop.example")


def test_any_key_but_urls_and_cookies_may_be_a_default(load):
    config = load(
        "fetcher: {recrawl: 2h, follow: no, sitemap: yes, ignore: .clock, headers: {a: 1, b: 2}}\n"
        "domains: {shop.example: {follow: yes, headers: {B: 3}}}"
    )
    shop = config.domains["shop.example"]
    assert (shop.recrawl.min, shop.follow, shop.sitemap) == (7200, None, None)
    assert shop.ignore == (".clock",)
    assert revealed(shop.headers) == {"A": "1", "B": "3"}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("fetcher: {cookies: {a: hunter2}}", "it belongs under a domain"),
        ("fetcher: {sitemap: ['https://a.test/map.xml']}", "belongs under a domain"),
        ("fetcher: {ignore: ['p[']}", "is not a CSS selector"),
        ("fetcher:\n  ignore: #offer", "put quotes around a selector"),
        ("fetcher: {deny: ['*.pdf']}", "for a glob's *"),
        ("alerts: {confirm_changes: true}", "belongs under fetcher: or a domain"),
        ("domains: {a.test: {cookies: {age: }}}", "a value is missing"),
        ("fetcher: {headers: {User-Agent: hunter2}}", "set user_agent"),
        ("fetcher: {headers: {cookie: a=hunter2}}", "under cookies:"),
        ("fetcher: {headers: {Host: hunter2}}", "depends on the request"),
        ("fetcher: {headers: {a: hunter2, A: hunter2}}", "listed twice"),
        ('fetcher: {headers: {A: "hunter2\\r\\nB: 1"}}', "one line of ASCII"),
        ("fetcher: {headers: ['A: hunter2']}", "`key: value` lines"),
        ("domains: {a.test: {cookies: {a: 'hunter2; b=1'}}}", "its own line"),
        ("domains: {a.test: {cookies: {'a=hunter2': 1}}}", "write name: value"),
        ("domains: {a.test: {cookies: {a=hunter2}}}", "write name: value"),
    ],
)
def test_a_mistake_in_headers_or_cookies_is_named_without_the_secret(load, text, problem):
    with pytest.raises(BadInput, match=re.escape(problem)) as raised:
        load(text)
    assert "hunter2" not in str(raised.value)


def test_a_printed_config_holds_no_header_or_cookie(load):
    config = load("domains: {a.test: {headers: {a: hunter2}, cookies: {b: hunter2}}}")
    assert "hunter2" not in repr(config)
