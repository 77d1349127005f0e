"""Finds amounts of money in a line of text."""

import re

_FIGURE = r"\d(?:[\d.,' ]{0,10}\d)?"
_CURRENCY = (
    r"[$£¥฿円元원\u20a0-\u20bf]|\b(?:EUR|USD|GBP|CHF|PLN|SEK|NOK|DKK|CZK|RON|TL|Rp|Rs|RM)\b"
    r"|(?<![^\W\d])(?:zł|Kč|kr|Ft|lei|руб|грн|лв)\b"
)
# Any three capitals are a currency beside a figure with cents.
_WITH_CODE = rf"\b[A-Z]{{3}} ?{_FIGURE}[.,]\d\d\b|{_FIGURE}[.,]\d\d ?[A-Z]{{3}}\b"
PRICE = re.compile(rf"(?:{_CURRENCY})\.? ?{_FIGURE}|{_FIGURE}(?:,-)? ?(?:{_CURRENCY})|{_WITH_CODE}")
# A whole line that is a figure with cents, or two, in a currency that is not known here.
LIKE_A_PRICE = re.compile(rf"\D{{0,5}}(?:{_FIGURE}[.,]\d\d(?: ?[-–] ?)?){{1,2}}\D{{0,6}}")
