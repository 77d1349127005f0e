"""What is passed to `Fetch`, and that nothing else leaves the browser."""

import select
import socket

from crawler.browser import instance
from crawler.browser.interface import Kind, Resource
from tests.support.loopback import own_address


def resource(url, body="", status=200, **headers):
    pairs = [(name.replace("_", "-"), value) for name, value in headers.items()]
    return Resource(url=url, status=status, headers=pairs, body=body.encode())


def test_nothing_reaches_a_server_but_through_fetch(own_render, close_later, monkeypatch, tmp_path):
    host = own_address()
    tcp = close_later(socket.create_server((host, 0)))
    udp = close_later(socket.socket(type=socket.SOCK_DGRAM))
    udp.bind(tcp.getsockname())
    server = f"{host}:{tcp.getsockname()[1]}"
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, f"http://{server}")
    monkeypatch.setenv("no_proxy", "*")
    # Or WebRTC would pass over a server on loopback, whatever our own switches.
    eager = ["--allow-loopback-in-peer-connection", "--use-fake-ui-for-media-stream"]
    monkeypatch.setattr(instance, "_SWITCHES", instance._SWITCHES + eager)
    (tmp_path / "own.js").write_text("show('file', 'read')")
    page = """
    <link rel=preconnect href=//SERVER><link rel=dns-prefetch href=//SERVER>
    <link rel=prefetch href=/prefetch><link rel=prerender href=/prerender>
    <link rel=manifest href=/manifest><link rel=icon href=/icon>
    <link rel=preload as=image href=/preload>
    <script type=speculationrules>
      {"prefetch": [{"urls": ["/guess"]}], "prerender": [{"urls": ["/bold-guess"]}]}</script>
    <style>@font-face {font-family: f; src: url(/font)} body {font-family: f; background: url(/bg)}
    </style>€1 <img src=/image><video src=/video autoplay></video><iframe src=/frame></iframe>
    <object data=/object></object><embed src=/embed><script src="FILE"></script>
    <iframe sandbox=allow-scripts srcdoc="<img src=/sandboxed>"></iframe>
    <a id=popup href=/popup target=_blank ping=/ping></a><a id=file href=/file download></a>
    <script src=/gtm.js></script><script src=/cdn-cgi/challenge-platform/main.js></script>
    <script>
    navigator.sendBeacon('/beacon', 'x');
    fetch('/leaving', {method: 'POST', keepalive: true});
    fetch('/photo.jpg');
    get('FILE').then(() => show('file', 'read'));
    navigator.serviceWorker.register('/service-worker.js');
    new WebSocket('ws://SERVER/socket');
    new EventSource('/events');
    new WebTransport('https://SERVER/transport');
    const peer = new RTCPeerConnection({iceServers: [
      {urls: 'stun:SERVER'},
      {urls: ['turn:SERVER', 'turn:SERVER?transport=tcp'], username: 'a', credential: 'b'},
    ]});
    peer.createDataChannel('');
    peer.setLocalDescription();
    new Worker('/worker.js').onmessage = (event) => show('worker', event.data);
    open('/window'); popup.click(); file.click();
    show('end', 'reached');
    </script>"""
    worker = f"""new WebSocket('ws://{server}/from-worker');
    fetch('/for-worker').then((reply) => reply.text()).then(postMessage)"""
    seen = own_render()(
        page.replace("SERVER", server).replace("FILE", (tmp_path / "own.js").as_uri()),
        {
            "/worker.js": lambda r: resource(r.url, worker, content_type="text/javascript"),
            "/for-worker": "answered",
        },
        url=f"http://{server}/",
        headers=[("link", f"<http://{server}>; rel=preconnect"), ("refresh", "0; url=/next")],
    )
    assert select.select([tcp, udp], [], [], 0)[0] == []
    assert seen.paths == ["/worker.js", "/for-worker"]
    assert seen.text("p") == ["reached", "answered"]
    assert seen.rendered.moved_to is None
    assert {f"ws://{server}/socket", f"http://{server}/events"} <= set(seen.rendered.unanswered)


def test_requests_are_those_of_a_visitor_who_says_who_it_is(render):
    page = """<link rel=stylesheet href=/style.css><script type=module src=/latest.js></script>
    <script>(async () => {
      document.cookie = 'script=3';
      show('who', [navigator.userAgent, navigator.language, location.href].join(' '));
      await get('/login');
      await get('/own', {headers: {'X-Token': 't', 'Accept-Language': 'fr'}});
      const body = new Blob([new Uint8Array([0, 255]), 'x'.repeat(2e6)]);
      const options = {method: 'POST', body, headers: {'X-Key': 'k'}};
      show('api', await get('https://api.test/open', options));
      show('closed', await get('https://api.test/closed').catch(() => 'refused'));
      show('moved', await get('/moved', options));
      show('failed', await get('/failed').catch(() => 'failed'));
      show('status', (await fetch('/odd')).status);
      const blocking = new XMLHttpRequest();
      blocking.open('GET', '/blocking', false);
      blocking.send();
      show('price', blocking.responseText);
      localStorage.left = 'behind';
    })()</script>"""
    script = {"content_type": "text/javascript"}
    replies = {
        "/latest.js": resource("https://shop.test/v2/app.js", "import './part.js'", **script),
        "/v2/part.js": lambda r: resource(r.url, **script),
        "/login": lambda r: resource(r.url, set_cookie="reply=4; HttpOnly", content_length="99"),
        "/open": lambda r: resource(r.url, "open", access_control_allow_origin="*"),
        "/moved": resource("https://api.test/there", "there", access_control_allow_origin="*"),
        "/failed": None,
        "/odd": lambda r: resource(r.url, status=499, **{"bad name": "x"}),
        "/blocking": "€5",
    }
    seen = render(
        page,
        replies,
        url="https://user:secret@shop.test/p/1#red",
        headers=[("set-cookie", "document=2; Path=/"), ("content-disposition", "attachment")],
        cookies={"sent": "1"},
        accept_language="de-DE,de;q=0.9",
    )
    assert seen.text("p") == [
        "bot/1.0 de-DE https://shop.test/p/1#red",
        *("open", "refused", "there", "failed", "499", "€5"),
    ]
    assert sorted(seen.paths) == sorted([*replies, "/style.css", "/own", "/closed"])
    kinds = [seen.request(path).kind for path in ("/style.css", "/latest.js", "/own")]
    assert kinds == [Kind.STYLE, Kind.SCRIPT, Kind.DATA]
    own = dict(seen.request("/own").headers)
    assert set(own.pop("cookie").split("; ")) == {"sent=1", "document=2", "reply=4"}
    assert own == {
        "accept": "*/*",
        "accept-language": "fr",
        "referer": "https://shop.test/p/1",
        "x-token": "t",
    }
    post = seen.request("/open")
    assert (post.method, post.body) == ("POST", b"\0\xff" + b"x" * 2_000_000)
    assert dict(post.headers) == {
        "accept": "*/*",
        "accept-language": "de-DE,de;q=0.9",
        "origin": "https://shop.test",
        "referer": "https://shop.test/",
        "x-key": "k",
    }

    after = render("€1<script>document.cookie = 'own=1'; get(`/p/${localStorage.left}`)</script>")
    assert dict(after.request("/p/undefined").headers)["cookie"] == "own=1"


def test_a_page_that_leaves_is_not_followed(render):
    leaving = render("<script>sleep(50).then(() => location = '/p/2#a')</script>stays")
    assert (leaving.rendered.moved_to, leaving.paths) == ("https://shop.test/p/2#a", [])
    assert "stays" in leaving.rendered.html
    assert render("<script>location = 'about:blank'</script>").rendered.moved_to == "about:blank"
