from decimal import Decimal

import pytest

from crawler.extraction.document import Document
from crawler.extraction.notices.recognise import NoticeKind, notice_at, notice_on
from crawler.product import Product

URL = "https://shop.example/kettle"
MENU = "".join(f'<li><a href="/c/{n}">Department {n}</a></li>' for n in range(60))
FOOTER = "<p>Acme has sold kitchenware since 1950. Free returns for 30 days.</p>" * 9
PROSE = "<p>This kettle is quiet, its lid lifts off for cleaning, and its handle stays cool.</p>"
BUY = '<form action="/cart"><button>Add to cart</button></form>'
CARDS = f'<div><a href="/towel">Tea towel</a><span>€6.00</span>{BUY}</div>' * 4
DELIVERY = "<div>Free delivery over <span>€75.00</span></div>"
YES_NO = "<form><button>OK</button><button>×</button></form>"
BANNERS = {
    "cookies": "<h2>We value your privacy</h2><p>We use cookies.</p><button>Accept all</button>",
    "consent": "<h2>Bevor Sie fortfahren</h2><p>Wir nutzen Cookies.</p><button>Zustimmen</button>",
    "age": "<h2>Are you over 18?</h2><button>Yes</button><button>No</button>",
    "age in an h1": "<h1>Êtes-vous majeur ?</h1><button>Oui</button>",
    "country": "<h3>Choose your country</h3><a href=/de>Germany</a><a href=/fr>France</a>",
    "maintenance": "<p>The shop is down for maintenance on Sunday from 2 to 4.</p>",
    "trouble": "<p>We are experiencing technical difficulties with our phone line.</p>",
}


def bare(body, title="Acme", head=""):
    return f"<!doctype html><head><title>{title}</title>{head}</head><body>{body}</body>"


def framed(body, title="Acme", head=""):
    top = f'<header><h1><a href="/">Acme</a></h1><nav><ul>{MENU}</ul></nav></header>'
    return bare(f"{top}<main>{body}</main><footer>{FOOTER}</footer>", title, head)


def framed_in_divs(body, title="Acme"):
    return bare(f'<ul>{MENU}</ul><div>{body}</div><div id="footer">{FOOTER}</div>', title)


def kind_of(html, products=(), url=URL):
    notice = notice_on(Document(html.encode(), "text/html; charset=utf-8"), url, products)
    return notice and notice.kind


def guessed(name, source="visible"):
    return [Product(name=name, price=Decimal(75), price_source=source)]


SAID = {
    NoticeKind.NOT_FOUND: """
        404
        Error 404: Page Not Found
        Aquesta pàgina no existeix
        पृष्ठ नहीं मिला
        Oops! That page can’t be found.
        Sorry, we couldn't find the page you were looking for.
        The page you requested does not exist.
        This product is no longer available.
        Product not found!
        Seite nicht gefunden
        Die von Ihnen gesuchte Seite konnte leider nicht gefunden werden.
        Dieser Artikel ist leider nicht mehr verfügbar.
        Oups ! Cette page n'existe pas
        La page que vous cherchez est introuvable.
        Lo sentimos, no hemos podido encontrar la página que buscas.
        PAGINA NON TROVATA
        A página que procura não existe.
        Deze pagina bestaat niet (meer)
        Nie znaleziono strony
        Požadovaná stránka nebyla nalezena.
        Stránka sa nenašla
        Sidan kunde inte hittas
        Siden blev ikke fundet
        Beklager, vi fant ikke siden
        Sivua ei löytynyt
        Pagina nu a fost gasita
        A keresett oldal nem található
        ARADIĞINIZ SAYFA BULUNAMADI
        Ошибка 404. Страница не найдена
        Сторінку не знайдено
        Страницата не е намерена
        Η ΣΕΛΙΔΑ ΔΕΝ ΒΡΕΘΗΚΕ
        Stranica nije pronađena
        Strani ni mogoče najti
        Puslapis nerastas
        Lapa nav atrasta
        Lehte ei leitud
        お探しのページは見つかりませんでした。
        抱歉，您访问的页面不存在
        找不到網頁
        페이지를 찾을 수 없습니다
        الصفحة غير موجودة
        הדף לא נמצא
        ไม่พบหน้าที่คุณต้องการ
        Không tìm thấy trang
        Halaman tidak ditemukan""",
    NoticeKind.MAINTENANCE: """
        We’ll be back soon!
        Briefly unavailable for scheduled maintenance. Check back in a minute.
        Error establishing a database connection
        There has been a critical error on this website.
        Service Temporarily Unavailable
        This store is currently unavailable.
        Wir führen gerade Wartungsarbeiten durch.
        Notre boutique est actuellement en maintenance.
        Estamos realizando tareas de mantenimiento
        Sito in manutenzione
        Estamos em manutenção
        We zijn bezig met onderhoud
        Przerwa techniczna
        Probíhá údržba webu
        Vi är snart tillbaka
        Butikken er stengt for vedlikehold
        Huoltokatko
        Site în mentenanță
        Karbantartás miatt zárva
        Sitemiz bakımdadır
        На сайте ведутся технические работы
        Тривають технічні роботи
        Ο ιστότοπος είναι υπό συντήρηση
        ただいまメンテナンス中です
        系统维护中
        서비스 점검 중입니다
        الموقع تحت الصيانة
        האתר בתחזוקה
        เว็บไซต์ปิดปรับปรุงชั่วคราว
        Website đang bảo trì
        Situs sedang dalam pemeliharaan""",
    NoticeKind.WAITING_ROOM: """
        You are now in line.
        You’ve been placed in a queue
        Sie befinden sich in der Warteschlange
        Vous êtes dans la file d’attente
        Estás en la cola
        Sei in coda
        Je staat in de wachtrij
        Jesteś w kolejce
        Du står nu i kö
        Вы в очереди
        順番待ちに追加されました。
        您正在排队中
        접속 대기 중입니다""",
    NoticeKind.CONSENT: """
        Before you continue to our site
        Please accept our cookies to continue.
        Wir benötigen Ihre Zustimmung
        Pour continuer, veuillez accepter les cookies.
        Para continuar, acepta las cookies""",
    NoticeKind.AGE: """
        Are you over 18?
        You must be 21 or older to enter this site.
        Sind Sie mindestens 18 Jahre alt?
        Êtes-vous majeur ?
        ¿Eres mayor de edad?
        Sei maggiorenne?
        Ben je 18 jaar of ouder?
        Czy masz ukończone 18 lat?
        Är du över 20 år?
        Вам уже есть 18 лет?
        あなたは20歳以上ですか？
        您是否已满18岁？""",
    NoticeKind.COUNTRY: """
        Choose your country
        Please select your country/region
        This site is not available in your country.
        Bitte wählen Sie Ihr Land
        Choisissez votre pays
        Selecciona tu país
        Kies je land
        Wybierz kraj
        Выберите страну
        国・地域を選択してください""",
}
LINES = [(kind, line.strip()) for kind, lines in SAID.items() for line in lines.strip().split("\n")]


@pytest.mark.parametrize(("kind", "line"), LINES)
def test_a_notice_wherever_it_stands(kind, line):
    pages = {
        "title": bare("<img src=/logo.png>", f"{line} | Acme"),
        "heading": framed(f"<h1>{line}</h1>{YES_NO}"),
        "lower heading": bare(f"<h1>Acme</h1><h2>{line}</h2>{YES_NO}"),
        "paragraph": framed(f"<p>{line}</p>"),
        "unmarked frame": framed_in_divs(f"<h1>{line}</h1>"),
    }
    assert {place: kind_of(html) for place, html in pages.items()} == dict.fromkeys(pages, kind)


@pytest.mark.parametrize(("kind", "line"), LINES)
def test_the_same_words_on_content(kind, line):
    assert kind_of(framed(f"<h1>{line}</h1>{PROSE * 50}", line)) is None
    assert kind_of(framed(f"<h1>{line}</h1>", line), guessed(line, "json-ld")) is None
    assert kind_of(framed(f"<h1>{line}</h1><p>€19.00</p>{BUY}", line), guessed(line)) is None
    assert kind_of(framed(f"<p>{line}</p><h1>Kettles</h1>{CARDS}")) is None


NOTICES = {
    NoticeKind.NOT_FOUND: [
        framed(f"{DELIVERY}<h2>Page introuvable</h2><h2>Nos suggestions</h2>{CARDS * 5}"),
        framed("<h1>Whoops, our bad...</h1><dl><dt>The page you requested was not found.</dl>"),
        framed(
            f"<h1>Well, this is awkward</h1><p>This page has gone missing.</p>"
            f"<a href=/>Back to the home page</a>{CARDS}"
        ),
        framed("<h1>Oops!</h1><p>Diese Seite gibt es leider nicht mehr.</p>" + CARDS),
        framed("<h1>Oops!</h1><p>We can't find that page.</p><h2>You may like</h2>" + CARDS),
        framed("<h1>Page introuvable</h1><p>Livraison offerte dès</p><p>75,00 €</p>" + CARDS),
        framed("<h1>Copper Kettle</h1><p>This product is no longer available.</p>"),
        framed("<h1>Fehler 404</h1><button>Weiter einkaufen</button>"),
        framed("<h1>Erro 404</h1><button>Continuar a comprar</button>"),
        framed("<h1>Not found</h1><div class=promo><p>Gift cards from</p><b>€25</b></div>" + CARDS),
        framed("<h1>Nie znaleziono strony</h1><p>Rabat 30 zł</p>" + CARDS),
        framed(f"<h1>404</h1><h2>You may also like</h2><h3>Towel</h3><p>€6.00</p>{BUY}{PROSE}"),
        framed("<h1>Page not found</h1><p>If you typed the address, check it.</p>"),
        framed("<h1>Hakuna ukurasa</h1>", head='<link rel="canonical" href="/404">'),
        f'<body class="home error404"><h1>Hakuna ukurasa</h1>{CARDS}',
        framed('<header class="page-header"><h1>Not found</h1></header>'),
        bare('<div class="with-sidebar"><h1>Not found</h1></div>'),
        framed(f"<h1>404</h1><div class=cookie-banner>{BANNERS['cookies']}</div>"),
    ],
    NoticeKind.MAINTENANCE: [
        bare("<h1>Wartungsarbeiten</h1><p>Bitte versuchen Sie es später erneut.</p>"),
        bare("<h1>Wartungsarbeiten</h1>"),
        bare("<h1>Down for maintenance</h1><p>We reopen on Monday at 8.</p>"),
        bare("<h1>Acme</h1><h2>Opening soon</h2><p>Be the first to know when we launch.</p>"),
        bare("<h1>Something went wrong</h1><p>Please try again later.</p>"),
        bare("<b>Fatal error</b>: Uncaught PDOException in /var/www/db.php on line 7", ""),
    ],
    NoticeKind.WAITING_ROOM: [
        bare("<h1>Poczekalnia</h1><p>Zaraz Cię wpuścimy.</p>"),
        bare("<h1>Warteraum</h1><p>Gleich sind Sie an der Reihe.</p>"),
        '<body data-pageid="queue"><div id="MainPart_divProgressbar"></div>',
    ],
    NoticeKind.CONSENT: [
        bare(f"<h1>Before you continue</h1>{PROSE * 12}<button>Accept all</button>"),
        bare(BANNERS["consent"]),
        bare(f"<h1>Acme</h1><div role=dialog>{BANNERS['consent']}</div>"),
        bare("<h1>Cookiemelding</h1><p>We gebruiken cookies.</p><a href=/ok>Akkoord</a>"),
        bare("<h1>Acme</h1><p>We use cookies to count visits.</p><button>Accept all</button>"),
        bare("<h1>Ennen kuin jatkat</h1><input type=submit value='Hyväksy kaikki'>"),
        framed("<div id=consent><h1>We value your privacy</h1><button>Accept</button></div>"),
    ],
    NoticeKind.AGE: [
        bare(f"<div class=age-gate>{BANNERS['age']}</div>"),
        bare("<h1>Altersprüfung</h1><label>Geburtsdatum</label><input>"),
        bare("<h1>Welcome</h1><p>You must be of legal drinking age to enter.</p>" + YES_NO),
    ],
    NoticeKind.COUNTRY: [bare(f"<h1>Select your region</h1><ul>{MENU}</ul>")],
}


@pytest.mark.parametrize(
    ("kind", "html"),
    [(kind, html) for kind, pages in NOTICES.items() for html in pages],
    ids=lambda value: value[-40:],
)
def test_notices_as_shops_lay_them_out(kind, html):
    assert kind_of(html) == kind


@pytest.mark.parametrize("source", ["visible", "script", "microdata"])
def test_a_card_or_banner_taken_for_a_product(source):
    body = f"<h1>Page not found</h1>{DELIVERY}<p>We could not find that page.</p>{CARDS}"
    name = "Tea towel" if source == "microdata" else "Page not found"
    assert kind_of(framed(body), guessed(name, source)) == NoticeKind.NOT_FOUND


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("404 Not Found", f"<p>Our price today is 19 euros.</p>{BUY}"),
        ("Page Not Found", "<p>Price: 89 zł</p><p>This page does not exist, but the mug does.</p>"),
        ("Waiting Room", "<p>You are in the queue, says the narrator.</p><p>£8.99</p>"),
        ("Page Not Found", f"<h2>A novel</h2><p>€9.00</p>{BUY}"),
        ("404", f"<a href=/brand>Geek Wear</a><p>€19.00</p>{BUY}"),
        ("Under Maintenance", f"<h2>Sign</h2><a href=/brand>Signs</a><p>€19.00</p>{BUY}{PROSE}"),
        ("404 Not Found", "<p>99 د.إ</p><p>Cotton</p><p>Black</p><p>Size M</p><p>SKU 77</p>"),
        ("Maintenance kit", "<p>Try it again and again.</p>"),
        ("Copper Kettle", f"<p>This product is no longer available.</p>{PROSE}"),
        ("Rioja 2019", BANNERS["age"]),
    ],
)
def test_a_real_product(name, body):
    assert kind_of(framed(f"<h1>{name}</h1>{body}", name), guessed(name)) is None


@pytest.mark.parametrize("name", ["Page Not Found", "Error 404", "Under Maintenance"])
@pytest.mark.parametrize(
    "offer",
    [
        "<p>Our price: €19.00 incl. VAT</p>",
        "<p>AED 79.00</p>",
        "<p>35,00 – 37,50 ман.</p>",
        "<div class=promo>€19.00</div>",
        "<p>€19.00 plus shipping</p><button disabled>Sold out</button>",
        "<p>Livraison offerte</p><p>19,00 €</p><button>Ajouter au panier</button>",
        "<aside>€19.00</aside><a href=/c?add=1>Add to cart</a>",
        "<h2>Poster</h2><a href=/brand>Acme</a><p>€19.00</p><a href=/c?add=1>Add to cart</a>",
    ],
)
def test_an_offer_that_the_product_reader_passed_over(name, offer):
    assert kind_of(framed(f"<h1>{name}</h1>{offer}{PROSE}", name)) is None


def test_a_product_that_is_described_above_its_heading():
    assert kind_of(framed(f"{PROSE * 4}<h1>Not Found</h1><p>€19.00</p>", "Not Found")) is None


CONTENT = {
    "listing": f"<h1>Kettles</h1>{CARDS}",
    "listing without a heading": CARDS,
    "links": f"<h1>Departments</h1><ul>{MENU}</ul>",
    "short page": "<h1>Contact</h1><p>Call us on 0123 456.</p>",
    "article": f"<h1>Descaling</h1>{PROSE * 15}",
}


@pytest.mark.parametrize("wrapper", ["<div role=dialog>", "<div>"])
@pytest.mark.parametrize("content", CONTENT)
@pytest.mark.parametrize("banner", BANNERS)
def test_content_with_a_banner(banner, content, wrapper):
    over, under = f"{wrapper}{BANNERS[banner]}</div>", CONTENT[content]
    assert kind_of(bare(over + under)) is None
    assert kind_of(bare(under + over)) is None


ORDINARY = {
    "empty": "",
    "cookie policy": "<h1>Cookie policy</h1><p>We use cookies.</p><button>Accept all</button>",
    "privacy": f"<h1>Your privacy</h1><p>We use cookies to count visits.</p>{PROSE * 6}",
    "about 404s": "<h1>How to fix “Page not found”</h1><p>Look at the address first.</p>",
    "docs": "<h1>404 Not Found</h1><p>This status code is sent for an unknown address.</p>",
    "German docs": "<h1>Fehler 404</h1><p>Was bedeutet diese Meldung?</p>",
    "docs with code": "<h1>Maintenance mode</h1><p>Try again later.</p><pre>shop down</pre>",
    "quoted": '<h1>Notes</h1><p>It told me "this page does not exist".</p>',
    "no results": "<h1>Nothing found</h1><p>Nothing matched your search terms. Try a search.</p>",
    "no results in German": "<h1>Nicht gefunden</h1><p>Ihre Suche ergab 0 Treffer.</p>",
    "empty category": "<h1>Kettles</h1><p>No products found.</p><a href=/>Back to home</a>",
    "empty Magento category": "<h1>Tea</h1><p>We can't find products matching the selection.</p>",
    "empty French category": "<h1>Thé</h1><p>Aucun produit trouvé.</p>",
    "empty Japanese category": "<h1>お茶</h1><p>商品が見つかりませんでした。</p>",
    "empty Turkish category": "<h1>Çay</h1><p>Bu kategoride ürün bulunamadı.</p>",
    "empty German category": "<h1>Tee</h1><p>Passende Artikel konnten wir nicht finden.</p>",
    "table of errors": "<h1>Errors</h1><table><tr><td>404<td>Not found<tr><td>418<td>Teapot",
    "help": "<h1>Help</h1><h2>Page not found</h2><p>Look again.</p><h2>Returns</h2><p>Write.</p>",
    "answer": "<h1>FAQ</h1><h2>What happens in a sale?</h2><p>You are in a queue at first.</p>",
    "cookie settings": "<h1>Cookie settings</h1><p>You can accept them in your browser.</p>",
    "care advice": "<h1>Maintenance</h1><p>Descale the kettle once a month.</p>",
    "coming soon": f"<h1>Coming soon</h1><p>Stay tuned.</p>{CARDS}",
    "furniture": f"<h1>Waiting room</h1>{CARDS}",
    "announcement": "<h1>Planned maintenance</h1><p>Our shop will be offline on Sunday.</p>",
    "discontinued": f"<h1>Copper Kettle</h1><p>This item is no longer available.</p>{PROSE}",
    "support ticket": "<h1>Thank you</h1><p>You are in the queue. We will read your message.</p>",
    "delivery": "<h1>Delivery</h1><h2>Choose your country</h2><select><option>Peru</select>",
    "age policy": "<h1>Age verification</h1><p>We check your ID on delivery.</p>",
    "sign in": "<h1>Before you continue</h1><p>Please sign in.</p><button>Sign in</button>",
    "returns": "<h1>Refunds</h1><p>If the item is no longer available, you get your money.</p>",
    "French returns": "<h1>Avoirs</h1><p>Si un article n'est plus disponible, il est déduit.</p>",
    "archive": "<h1>Archive</h1><p>This page shows models that are no longer available.</p>",
    "terse empty category": "<h1>Teh</h1><p>Tidak ditemukan.</p>",
    "nothing on a Turkish page": "<h1>Çay</h1><p>Bu sayfada ürün bulunamadı.</p>",
    "sold out for now": "<h1>Copper Kettle</h1><p>Back soon!</p>",
    "a trade": "<h1>Boilers</h1><p>We are doing boiler maintenance all over Kent.</p>",
    "links under a banner": "<h1>Acme</h1><p>We use cookies.</p><button>Accept</button>"
    "<a href=/tea>Tea</a>",
    "hidden message": '<div style="display: none"><h1>Page not found</h1></div>',
    "app shell": f"<div id=root></div><div class=modal>{BANNERS['age']}</div>",
    "page yet to be drawn": f"<div class=cookie-bar>{BANNERS['cookies']}</div>",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_pages(name):
    assert kind_of(framed(ORDINARY[name])) is None
    if name != "delivery":  # Without the frame, its heading could be the shop's name.
        assert kind_of(bare(ORDINARY[name])) is None


def test_one_card_under_a_notice_is_not_its_offer():
    card = f'<div><a href="/towel">Tea towel</a><span>€6.00</span>{BUY}</div>'
    assert kind_of(bare(f"<h1>Seite nicht gefunden</h1>{card}")) == NoticeKind.NOT_FOUND


def test_404_as_a_model():
    assert kind_of(framed(f"<h1>Parts for your Peugeot</h1>{CARDS}", "404 | Peugeot")) is None
    own = framed("<h1>Peugeot</h1>", head='<link rel="canonical" href="/404">')
    assert kind_of(own, url="https://shop.example/404") is None
    assert kind_of(own, url="https://shop.example/404?from=menu") is None


def test_a_search_is_never_gone():
    assert kind_of(framed("<h1>Not found</h1>"), url="https://shop.example/?s=teapot") is None


def test_only_html_is_a_notice():
    assert notice_on(Document(b'{"note": "Not found"}', "application/json"), URL, []) is None


@pytest.mark.parametrize(
    "body",
    ["<div>" * 50_000, "<p>" + "1." * 100_000, "<h1>" + "the page " * 50_000, "<p>" + "“" * 99_999],
    ids=len,
)
def test_huge_or_deep_pages(body):
    assert kind_of(bare(body)) is None


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://acme.queue-it.net/?c=acme", NoticeKind.WAITING_ROOM),
        ("https://consent.youtube.com/m?continue=x", NoticeKind.CONSENT),
        ("https://guce.yahoo.com/consent", NoticeKind.CONSENT),
        ("https://other.example/cookiewall/?next=/", NoticeKind.CONSENT),
        ("https://other.example/en-gb/age-gate", NoticeKind.AGE),
        ("https://other.example/maintenance.html", NoticeKind.MAINTENANCE),
        ("https://other.example/select-country", NoticeKind.COUNTRY),
        ("https://other.example/404.html", NoticeKind.NOT_FOUND),
        ("https://other.example/maintenance", None),
        ("https://other.example/blog/age-gate", None),
        ("https://other.example/p/404", None),
        ("https://other.example/?next=/age-gate", None),
        ("https://queue-it.net.example/", None),
        ("https://consent.example/", None),
        ("http://[", None),
    ],
)
def test_addresses(url, kind):
    assert notice_at(url) == kind
