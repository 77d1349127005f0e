"""When a page is taken to be complete, and what is then read from it."""

import asyncio
from itertools import count

import pytest

from crawler.browser import limits
from crawler.browser.interface import Resource
from crawler.browser.limits import Limit


def test_what_comes_late_is_waited_for(render):
    page = """€1<div style="height: 6000px"></div><div id=far>far</div>
    <style>@keyframes spin {to {rotate: 1turn}} #far {animation: spin 1s infinite}</style>
    <meta http-equiv=refresh content=3><script>
    for (const until = Date.now() + 50; new Date() < until; );
    alert('hello'); confirm('sure?'); print();
    (function animate() { requestAnimationFrame(animate) })();
    history.replaceState(null, '', '/p/2');
    fetch('/never-read');
    (async () => {
      await new Promise((onload) => Object.assign(new Image(), {onload, src: '/photo'}));
      let text;
      for (let step = 1; step <= 15; step++) text = await get(`/chain?step=${step}`);
      show('chain', text);
      for (let frame = 0; frame < 40; frame++) await new Promise(requestAnimationFrame);
      await sleep(4000);
      show('timer', await get('/slow', {signal: AbortSignal.timeout(100)}));
    })();
    new IntersectionObserver(async ([far]) => {
      if (far.isIntersecting) window.far.textContent = await get('/lazy');
    }).observe(far);
    Promise.all(Array.from({length: 20}, () => get('/cart'))).then((all) => show('cart', all[19]));
    </script>"""
    replies = {
        "/chain": lambda request: request.url[-2:],
        "/slow": lambda _: asyncio.sleep(0.4, "in time"),
        "/lazy": "seen",
        "/cart": lambda _: asyncio.sleep(0.3, "shared"),
        "/never-read": "x" * 5_000_000,
    }
    seen = render(page, replies)
    shown = [seen.text(f"#{name}") for name in ("chain", "timer", "far", "cart")]
    assert shown == [["15"], ["in time"], ["seen"], ["shared"]]
    rendered = seen.rendered
    assert (rendered.cut_short, rendered.moved_to) == (None, None)
    assert rendered.routed_to == "https://shop.test/p/2"


def test_a_page_that_polls_settles_and_is_not_served_for_ever(render):
    page = """<b id=price></b><b id=stock></b><script>
    let cursor = 0;
    (async () => {
      while ((price.textContent = await get('/price')) === 'pending') await sleep(700);
      setInterval(async () => stock.textContent = await get(`/stock?t=${Date.now()}`), 900);
      setInterval(() => get(`/events?after=${cursor++}`).catch(() => price.remove()), 300);
      (async () => { for (let next = 0; ; next++) await get(`/long?after=${next}`) })();
      await sleep(7000);
      price.textContent = await get('/corrected');
    })()</script>"""
    tries = count(1)
    replies = {
        "/price": lambda _: "€20" if next(tries) > 7 else "pending",
        "/stock": "in stock",
        "/corrected": "€18",
    }
    seen = render(page, replies)
    assert (seen.text("b"), seen.rendered.cut_short) == (["€18", "in stock"], None)
    assert seen.paths.count("/stock") <= limits.MAX_REPEATS
    assert seen.paths.count("/events") <= 3 * limits.MAX_POLLS
    assert seen.paths.count("/long") <= 6 * limits.MAX_POLLS


@pytest.mark.parametrize(
    ("script", "limit", "requests"),
    [
        ("setInterval(() => get('/price'), 200)", Limit.POLLS, range(10, limits.MAX_POLLS + 1)),
        ("for (let n = 0; n < 30; n++) get(`/n${n}`)", Limit.REQUESTS, [20]),
        ("get('/big').then(() => get('/more'))", Limit.BYTES, [1]),
        ("let n = 0; setInterval(() => get(`/n${n++}`), 2000)", Limit.PAGE_CLOCK, range(2, 4)),
        ("document.body.innerHTML += '<br>'.repeat(2000); location = '/'", Limit.SIZE, [0]),
    ],
)
def test_a_page_past_a_limit_is_cut_short(render, monkeypatch, script, limit, requests):
    small = {"MAX_REQUESTS": 20, "MAX_BYTES": 1000, "MAX_NODES": 1000, "MAX_PAGE_SECONDS": 5}
    for name, value in small.items():
        monkeypatch.setattr(limits, name, value)
    seen = render(f"<p>so far</p><script>{script}</script>", {"/big": "x" * 1001})
    assert (seen.rendered.cut_short, seen.text("p")) == (limit.words, ["so far"])
    assert len(seen.asked) in requests


def test_a_price_that_is_taken_down_for_each_poll_is_read(render):
    page = """<b id=price></b><script>setInterval(async () => {
      price.textContent = '';
      price.textContent = await get('/price');
    }, 500)</script>"""
    seen = render(page, {"/price": "€20"})
    assert (seen.text("b"), seen.rendered.cut_short) == (["€20"], None)
    assert len(seen.asked) <= limits.MAX_REPEATS


def test_the_html_says_what_a_visitor_sees(render):
    page = """<meta charset=windows-1251><link rel=stylesheet href=/style.css><body>
    <p class=a>Цена 1</p><p class=b>2</p><p class=c>3</p><p class=d hidden>4</p>
    <noscript><p>5</p></noscript><x-price><b slot=unit>kg</b><b>unslotted</b></x-price>
    <form><input name=attributes><select><option>S<option>L</select></form><script>
    document.querySelector('x-price').attachShadow({mode: 'closed'}).innerHTML =
      '<style>p {color: red}</style><p>€6 &lt;i> per <slot name=unit></slot></p>';
    document.querySelector('select').value = 'L';
    Array.prototype.reverse = Element.prototype.getAttribute = null;
    </script>""".replace("€", "&euro;")
    style = ".a {display: none} .b {visibility: hidden} .c {text-decoration: line-through}"
    sheet = Resource(
        url="https://shop.test/style.css",
        status=200,
        headers=[("content-type", "text/css")],
        body=f"{style} .d {{display: block}}".encode(),
    )
    seen = render(page.encode("cp1251"), {"/style.css": sheet})
    assert seen.text("p") == ["Цена 1", "2", "3", "4", "€6 <i> per kg"]
    assert seen.text("[hidden]") == ["Цена 1", "2"]
    assert seen.text("[style*=line-through]") == ["3"]
    assert seen.text("b, [selected]") == ["kg", "L"]
    assert '<meta charset="utf-8">' in seen.rendered.html


def test_a_policy_binds_the_page_and_not_our_reading(render):
    policy = "script-src 'self'; require-trusted-types-for 'script'; report-uri /report"
    seen = render(
        "<p></p><script src=/app.js></script><script>get('/inline')</script>",
        {"/app.js": "document.querySelector('p').textContent = '€7'"},
        headers=[("content-security-policy", policy), ("content-type", "text/html; charset=utf-8")],
    )
    assert (seen.text("p"), seen.paths) == (["€7"], ["/app.js"])
