import pytest

from crawler.extraction.document import Document
from crawler.politeness.challenge import recognise
from crawler.politeness.signatures import SIGNATURES, worth_trying

URL = "https://shop.example/kettles"
WIDGET = '<div class="g-recaptcha" data-sitekey="x"></div>'
PROSE = "<p>This kettle is quiet, and its handle stays cool.</p>"
MENU = "<a href=/a>Kettles and teapots</a> " * 99


def judge(html="", status=200, headers=None, url=URL, content_type="text/html"):
    return recognise(status, headers or {}, url, Document(html.encode(), content_type))


@pytest.mark.parametrize(
    ("status", "headers", "vendor"),
    [
        (403, {"cf-mitigated": "challenge"}, "Cloudflare"),
        (202, {"x-amzn-waf-action": "Challenge"}, "AWS WAF"),
        (403, {"x-dd-b": "1"}, "DataDome"),
        (302, {"location": "https://www.google.com/sorry/index?continue=x"}, "Google"),
        (307, {"location": "/.within.website/?redir=/"}, "Anubis"),
        (302, {"location": "captcha?next=/kettles"}, "captcha"),
    ],
)
def test_headers_that_announce_a_challenge(status, headers, vendor):
    assert judge(status=status, headers=headers).startswith(vendor)


@pytest.mark.parametrize(
    ("status", "headers"),
    [
        (403, {"server": "cloudflare", "cf-ray": "1", "x-datadome": "protected"}),
        (200, {"x-dd-b": "1", "x-kpsdk-ct": "token", "location": "/captcha"}),
        (301, {"location": "/blog/tags/captcha"}),
        (301, {"location": "/captcha-plugins"}),
        (302, {"location": "/login?next=/captcha"}),
        (302, {"location": "http://["}),
    ],
)
def test_ordinary_headers(status, headers):
    assert judge(status=status, headers=headers) is None


def test_an_ordinary_page_is_spared_nearly_every_selector():
    html = f'<meta charset="utf-8"><title>Kettle</title><div class="container">{PROSE}{MENU}</div>'
    assert sum(bool(signature.selector) for signature in worth_trying(html)) <= 1


def test_a_redirect_that_only_adds_a_slash():
    assert judge("", 301, {"location": "/captcha/"}, "https://shop.example/captcha") is None


@pytest.mark.parametrize("status", [200, 403, 404, 503])
@pytest.mark.parametrize(
    ("vendor", "html"),
    [
        ("Cloudflare", "<script>window._cf_chl_opt = {}</script>"),
        ("Cloudflare", "<title>Just a moment...</title><input name=jschl_vc>" + PROSE * 99),
        ("Cloudflare", "<div id=cf-wrapper>Sorry, you have been blocked</div>"),
        ("Akamai", "You don't have permission to access / here. Reference&#32;&#35;18.1"),
        ("DataDome", '<iframe src="https://geo.captcha-delivery.com/captcha/"></iframe>'),
        ("PerimeterX", "<div id=px-captcha></div>"),
        ("PerimeterX", "<DIV ID=PX-CAPTCHA></DIV>"),
        ("PerimeterX", '<div id="px&#45;captcha"></div>'),
        ("Amazon", '<form action="&#x2F;errors&#x2F;validateCaptcha"></form>'),
        ("Imperva", '<script src="/_Incapsula_Resource?a=1"></script><body></body>'),
        ("AWS WAF", "<script>window.gokuProps = {}</script>"),
        ("Amazon", '<form action="/errors/validateCaptcha"></form>'),
        ("Anubis", "<script id=anubis_challenge>{}</script>"),
        ("Kasada", '<body><script>window.KPSDK={}</script><script src="/a/ips.js"></script>'),
        ("F5", "The requested URL was rejected. Your support ID is: 1"),
        ("interstitial", f"<h1>Confirm you’re human</h1>{WIDGET}{PROSE * 9}"),
        ("interstitial", f"<title>Security check | Shop</title>{WIDGET}"),
        ("interstitial", "<p>Bitte bestätigen Sie, dass Sie ein Mensch sind."),
        ("Reblaze", "<script>window.rbzns = {}</script>"),
        ("Akamai", "<script>post('/_sec/verify?provider=interstitial')</script>"),
        ("Qrator", '<script src="/__qrator/qauth.js"></script>'),
        ("interstitial", "<p>Our firewall stepped in, so your request was blocked."),
        ("interstitial", "<p>Zugriff verweigert. Ihre IP fiel durch verdächtige Anfragen auf."),
        ("interstitial", "<script>document.cookie='pass=7';location.reload()</script>"),
        ("interstitial", f"<title>Bot check</title>Verify you are human{WIDGET}{MENU}"),
        ("interstitial", "<p>Подтвердите, что вы не робот"),
    ],
    ids=lambda value: value[:24],
)
def test_challenge_pages_at_any_status(vendor, html, status):
    assert judge(html, status).startswith(vendor)


def test_a_captcha_in_an_app_shell_counts_only_with_a_refusal():
    assert judge(WIDGET)
    assert judge(f"<div id=shop></div>{WIDGET}", 403)
    assert judge(f"<div id=shop></div>{WIDGET}") is None


def test_too_many_requests_is_a_challenge_only_where_the_status_hides_it():
    html = "<title>Too Many Requests</title>Slow down"
    assert judge(html)
    assert judge(html, 429) is None


ORDINARY = {
    "empty": "",
    "tiny": "<p>ok",
    "contact form": f"<form><textarea></textarea>Verify you are human {WIDGET}</form>",
    "login": f"<title>Security check</title><form><input type=password>{WIDGET}</form>",
    "shop with a widget": f"Verify you are human {WIDGET}" + "<a href=/a>Tea</a>" * 30,
    "vendor's script": '<p>Tea<script src="/cdn-cgi/challenge-platform/scripts/main.js"></script>',
    "app shell": '<div id=app></div><script src="/_Incapsula_Resource?a=1"></script>'
    "<noscript>Enable JavaScript and cookies to continue</noscript>",
    "app shell with DataDome": '<div id=app></div><script src="//js.datadome.co/tags.js"></script>',
    "article": "<title>Are you a robot?</title>Sites verify you are human by " + PROSE * 40,
    "article with code": "<title>Captcha</title><code>window._cf_chl_opt</code>" + PROSE * 40,
    "short note": "<p>Today a toaster told me “verify you are human”.",
    "book": "<title>Are You a Robot?</title><h1>Are You a Robot?</h1><p>Paperback, EUR 9"
    "<div itemscope itemtype=https://schema.org/Product></div>",
    "book with JSON-LD": '<h1>Are You a Robot?</h1><script type="application/ld+json">'
    '{"@type": "Product"}</script>',
    "forbidden": "<title>403 Forbidden</title><h1>403 Forbidden</h1><hr>nginx",
    "denied": "<title>Access denied</title>You don't have permission to access this resource.",
    "server error": "<title>Error</title>Something broke. Reference ID: 7. Your IP: 192.0.2.1",
    "members only": "<title>Access denied</title>Log in. If you think this is an error, tell us.",
    "language chooser": "<script>document.cookie='lang=en';location.href='/en/'</script>",
    "app shell that sets a cookie": "<div id=app></div>"
    "<script>document.cookie='a=1';onerror=()=>location.reload()</script>",
    "short advert": "<title>Wall</title>Our firewall stops bots and malicious traffic.",
    "short explainer": "<title>Captchas</title>A captcha is a security check that stops bots.",
    "age wall": "<title>Verify</title>We need to verify that you are over 18.",
    "maintenance": '<title>Please wait</title><meta http-equiv="refresh" content=9>Back soon',
    "origin down": "<div id=cf-wrapper>Error 522 Connection timed out. Cloudflare Ray ID: 1</div>",
    "robots.txt": "# We are checking your browser\nUser-agent: *\nDisallow: /captcha\n",
    "JSON": '{"message": "ok", "hint": "<div id=px-captcha>"}',
}


@pytest.mark.parametrize("status", [200, 403, 404, 429, 500, 503])
@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_pages(name, status):
    assert judge(ORDINARY[name], status) is None


REFUSALS = [
    "Sorry, something went wrong. Reference number: 4821-9937",
    "An error occurred while processing your request.<p>Reference #97.5d2c1702.1700000000.3fa9",
    "Your request could not be processed. Request ID: 7f3a9c21-55b0",
    "The request is blocked.<p>20240101T101010Z-17c5d9f8b6dq2x4k",
    "We apologise for the inconvenience. Your IP: 192.0.2.7",
    "Forbidden. Transaction ID: 3fa85f64-5717-4562",
    "Not Acceptable! This error was generated by Mod_Security.",
    "Access from your network is restricted.",
    "This IP has been automatically blocked.",
    "We have detected unusual traffic. Please come back later.",
    f"<h1>Access denied</h1>{PROSE * 8}Transaction ID: 5501983377",
    "Es tut uns leid, Ihre Anfrage konnte nicht bearbeitet werden. Referenznummer: 77120934",
    "IP-Bereich vorübergehend gesperrt.",
    "Désolé, une erreur est survenue. Référence : 0.4c1a2b17.1700",
    "Lo sentimos, no pudimos procesar tu solicitud. ID de incidente: 88ab12cd",
    "L'accesso dalla tua rete è stato limitato.",
    "Uw verzoek is geweigerd. Referentie: 93811022",
    "Wykryliśmy nietypowy ruch.",
    "Přístup z vaší sítě byl omezen.",
    "Något gick fel. Referens: a81f-2290",
    "Üzgünüz, isteğiniz reddedildi. Referans numarası: 5520193",
    "Доступ ограничен: проблема с IP",
    "Щось пішло не так. Ідентифікатор: 55f1c09a",
    "申し訳ございません。参照番号：20931877",
    "很抱歉，请求ID：0bc1a2f917000",
    "비정상적인 접근이 감지되었습니다.",
    "تم حظر عنوان IP الخاص بك",
    "Akses dari jaringan Anda dibatasi.",
    "Żądanie odrzucone. Identyfikator: 71c09e22",
    "Unauthorized activity was detected.",
    "Scrapers are not permitted here.",
    "You seem to be a robot.",
    "Drag the piece to fit the puzzle.",
    "Por favor, resuelve el captcha.",
]


@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize("text", REFUSALS, ids=lambda text: text[:24])
def test_short_refusals(text, status):
    assert judge(f"<title>Shop</title><p>{text}", status).startswith("interstitial: says")


@pytest.mark.parametrize("status", [400, 404, 410, 500, 502, 503])
def test_an_error_page_with_a_reference_stays_an_error(status):
    html = "<p>Sorry, something went wrong. Request ID: 7f3a9c21-55b0. Your IP: 192.0.2.7"
    assert judge(html, status) is None


@pytest.mark.parametrize(
    "html",
    [
        f'<form id="captcha-form">{WIDGET}</form>',
        "<div id=challenge-box></div><script>pass().then(() => location.reload())</script>",
        "<title>Bot Verification</title><p>One second.",
        "<script>eval(String.fromCharCode(49))</script>",
        f"<title>One more step</title>Verify you are human{WIDGET}<textarea></textarea>",
    ],
)
def test_challenges_known_by_their_markup(html):
    assert judge(html).startswith("interstitial")


NO_REFUSALS = [
    "Thank you for your order. Reference number: 48219937. Sorry for the wait!",
    "Sorry to hear that. We have received your message. Ticket ID: 7f3a9c21",
    "Thanks! We are sorry for the trouble, and will be in touch. Your reference is 20931877.",
    "Sorry, your payment was rejected. Reference: 48219937",
    "Vielen Dank für Ihre Bestellung. Referenz: 77120934. Entschuldigen Sie die Wartezeit.",
    "Merci, votre demande est enregistrée. Désolé pour l'attente. Référence : 77120934",
    "Sorry, page not found. Request ID: 7f3a9c21-55b0",
    "Sorry, we are down for maintenance. Incident ID: 7f3a9c21",
    "Copper kettle. Ref. 1234567. Sorry, no gift wrap.",
    "Chef's knife. Sale is restricted to adults. Ref. 1234567",
    "Sorry! board game. Reference: 1234567. €19.00",
    "Outdoor lamp, IP65. Use is restricted to covered areas.",
    "IP camera. Motion is detected, and glare is blocked.",
    "Access is restricted. Please sign in, or connect to the VPN.",
    "Your IP: 192.0.2.7. Request ID: 7f3a9c21-55b0",
    "Sorry, closed on request until 2031-01-05.",
    "Code: AccessDenied. Message: Access Denied. RequestId: 4F1C22A9B07D3E55. HostId: x",
    "403 Forbidden. Request denied.<hr>nginx/1.18.0",
    "Sorry, you are in the queue. Queue ID: 7f3a9c21-55b0",
    "Sorry, we will be back shortly. Incident 55019.",
    "Diese Seite gibt es leider nicht. Fehlercode: 7f3a9c21",
    "For blocked sinks. Product ID 550198.",
    "Sorry it is late. Parcel 00340434161094000000",
    "Unusual traffic on the ring road delays our vans.",
]


@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize("text", NO_REFUSALS, ids=lambda text: text[:24])
def test_short_pages_that_refuse_nothing(text, status):
    assert judge(f"<title>Shop</title><p>{text}", status) is None


def test_only_html_can_be_a_challenge_page():
    assert judge("Verify you are human", content_type="text/plain") is None


def test_every_signature_can_match():
    rule = SIGNATURES.interstitial
    phrases = [
        *rule.titles,
        *rule.sure_titles,
        *rule.demands,
        *(p for page in SIGNATURES.pages for p in page.says),
    ]
    assert [phrase for phrase in phrases if phrase != phrase.lower() or "’" in phrase] == []
    blank = Document(b"<p>", "text/html")
    for selector in (rule.widget, rule.own_content, *(page.selector for page in SIGNATURES.pages)):
        assert not (selector and blank.has(selector))
