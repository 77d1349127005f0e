"""Amounts of money and their currencies, as machines and as people write them."""

import re
from decimal import Decimal

from price_parser.parser import extract_price_text, parse_number

_PLAIN = re.compile(r"\d{1,12}(?:\.\d{1,20})?", re.A)
_GROUPED_OR_FRACTION = re.compile(r"[1-9]\d{0,2}\.\d{3}", re.A)
_THREE_DECIMALS = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"})
_NO_DECIMALS = frozenset({"CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "PYG", "VND"})
_SEPARATORS = str.maketrans({"'": None, "’": None, "٬": None, "٫": ".", "，": ",", "．": "."})
_LONGEST_TEXT = 200
_LARGEST = 10**12
_FINEST = Decimal("0.000001")
CODES = frozenset(
    """
    AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN
    BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS
    GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW
    KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN
    NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK
    SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES
    VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG
    """.split()  # noqa: SIM905
)
_SIGNS = dict(
    pair.split("=")
    for pair in """
    €=EUR euro=EUR euros=EUR eur=EUR £=GBP us$=USD ca$=CAD c$=CAD au$=AUD a$=AUD nz$=NZD hk$=HKD
    nt$=TWD s$=SGD mx$=MXN r$=BRL ₹=INR ₽=RUB руб=RUB р.=RUB rur=RUB ₴=UAH грн=UAH zł=PLN kč=CZK
    ft=HUF lei=RON лв=BGN kn=HRK ₺=TRY tl=TRY ₪=ILS ₩=KRW 원=KRW 円=JPY ₫=VND đ=VND vnđ=VND ฿=THB
    บาท=THB rp=IDR rm=MYR ₱=PHP ₦=NGN ₸=KZT тг=KZT ₾=GEL ৳=BDT ksh=KES s/=PEN din=RSD дин=RSD
    rmb=CNY fr.=CHF ر.س=SAR د.إ=AED
    """.split()  # noqa: SIM905
)
_DOLLARS = {"us": "USD", "ca": "CAD", "au": "AUD", "nz": "NZD", "sg": "SGD", "hk": "HKD",
            "tw": "TWD", "mx": "MXN", "ar": "ARS", "cl": "CLP", "co": "COP"}  # fmt: skip
_YEN = {"jp": "JPY", "ja": "JPY", "cn": "CNY", "zh": "CNY"}
_SHARED_SIGNS = {
    "$": _DOLLARS,
    "¥": _YEN,
    "￥": _YEN,
    "元": {"tw": "TWD", "cn": "CNY", "hk": "HKD"},
    "kr": {"se": "SEK", "sv": "SEK", "no": "NOK", "nb": "NOK", "dk": "DKK", "da": "DKK",
           "is": "ISK"},
    "rs": {"in": "INR", "pk": "PKR", "lk": "LKR", "np": "NPR"},
    "تومان": {},
    "ریال": {"ir": "IRR", "fa": "IRR"},
}  # fmt: skip
_TOKEN = re.compile(r"[A-Za-z]{0,2}\$|[Ss]/|[^\W\d_]+(?:\.[^\W\d_]|\.)?|[^\w\s.,]")


def stated_amount(value: object, currency: str | None = None) -> Decimal | None:
    """From markup meant for machines, where a dot is a decimal point and 0 means no price."""
    if not isinstance(value, str | int | float):
        return None
    text = str(value).strip()
    grouped = currency in _NO_DECIMALS and _GROUPED_OR_FRACTION.fullmatch(text)
    if _PLAIN.fullmatch(text) and not grouped:
        return _without_float_noise(Decimal(text)) or None
    if isinstance(value, str) and not text.startswith("-"):
        return written_amount(text, currency) or None
    return None


def written_amount(text: str, currency: str | None = None) -> Decimal | None:
    """The first amount in text meant for people, in any locale."""
    digits = extract_price_text(text[:_LONGEST_TEXT].translate(_SEPARATORS))
    if not digits:
        return None
    separator = None
    if currency in _THREE_DECIMALS or digits.startswith(("0.", "0,")):
        separator = next((mark for mark in reversed(digits) if mark in ".,"), None)
    amount = parse_number(digits, separator)
    return _without_float_noise(amount) if amount is not None and amount < _LARGEST else None


def _without_float_noise(amount: Decimal) -> Decimal:
    rounded = amount.quantize(_FINEST)
    return amount if rounded == amount else Decimal(f"{rounded.normalize():f}")


def currency_code(value: object) -> str | None:
    """For a value that should be a code, and is sometimes a sign."""
    if not isinstance(value, str):
        return None
    code = value.strip().upper()
    return code if code in CODES else currency_in(value)


def currency_in(text: str, places: tuple[str, ...] = ()) -> str | None:
    """A sign that several currencies share counts only where `places` settle it."""
    sign = sign_in(text)
    if sign in _SHARED_SIGNS:
        return next(filter(None, map(_SHARED_SIGNS[sign].get, places)), None)
    return _SIGNS.get(sign, sign) if sign else None


def sign_in(text: str) -> str | None:
    shared = None
    for token in _TOKEN.findall(text[:200]):
        for sign in (token, token.rstrip("."), token[:1] if token[0] in "円元원" else ""):
            if sign in CODES:
                return str(sign)
            if (sign := sign.lower()) in _SIGNS:
                return str(sign)
            if sign in _SHARED_SIGNS:
                shared = shared or sign
    return shared
