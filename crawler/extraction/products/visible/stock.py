"""What a page's buttons and messages say about whether its product can be bought."""

from dataclasses import dataclass, field
from itertools import islice

from crawler.extraction.products.availability import UNAVAILABLE
from crawler.extraction.products.page import ProductPage
from crawler.extraction.products.phrases import phrases_of
from crawler.extraction.products.visible.names import Role
from crawler.extraction.products.visible.places import Place

_OUT, _IN = "OutOfStock", "InStock"
_CONTROLS = "button, input:is([type=submit], [type=image], [type=button]), a[class*=cart i]"
_CAPTIONED = "[disabled], [aria-disabled], input[type=submit], [title], [aria-label], [alt]"
_PIECES_BEFORE = 12
_PIECES_AFTER = 260
_CLOSE = 40
_SAME_FORM = 2
_PRESSED = Role.BUY | Role.BUTTON
_LONGEST_MESSAGE = 70
_LONGEST_CAPTION = 40
_MAX_CONTROLS = 150
_NAMING_LEVELS = 3
_TERMS = (_OUT, "PreOrder", "BackOrder", _IN)


@dataclass(slots=True)
class ShownStock:
    """The buttons and messages of the page's own product."""

    can_buy: bool = False
    """A buy button is shown and active."""
    has_disabled_button: bool = False
    button_steps: int | None = None
    """From the heading to the nearest buy button, whatever its state."""
    messages: list[str] = field(default_factory=list)
    """schema.org's words, from elements that are named for stock."""
    remarks: list[str] = field(default_factory=list)
    """The same from other elements close to the heading, which styles may hide."""

    last_button: int | None = None
    """The piece of the last button that says whether the product can be bought."""
    _sold_out_at: int | None = None

    @property
    def has_captioned_button(self) -> bool:
        return self.can_buy or self.has_disabled_button or self._sold_out_at is not None

    @property
    def is_sold_out(self) -> bool:
        """A button says so, and no other offers the product."""
        return self._sold_out_at is not None and not self.can_buy

    def add_button(
        self, control: Place, caption: Place | None, piece: int, *, is_sold_out: bool = False
    ) -> None:
        """Without a caption, it is a button that says nothing of stock, as "Select a size" is."""
        if self.button_steps is None or control.steps < self.button_steps:
            self.button_steps = control.steps
        if not caption or caption.within & (Role.HIDDEN | Role.BANNER):
            return
        self.last_button = piece
        is_disabled = any(Role.DISABLED in at.names.roles for at in caption.route(_NAMING_LEVELS))
        if is_sold_out:
            if is_disabled or Role.BUY in control.names.roles:
                self._sold_out_at = piece
        elif is_disabled:
            self.has_disabled_button = True
        # A buy button well below "Sold out" is for something else.
        elif self._sold_out_at is None or piece - self._sold_out_at <= _SAME_FORM:
            self.can_buy = True

    def availability(self, stated: str | None) -> str | None:
        """What the markup states stands, unless the page plainly shows otherwise."""
        said = set(self.messages or self.remarks)
        # Templates carry both messages and show one by script.
        only = next(iter(said)) if len(said) == 1 else None
        is_plain = bool(self.messages or self.has_disabled_button or not stated)
        if self.is_sold_out or (only == _OUT and is_plain and not self.can_buy):
            return stated if stated in UNAVAILABLE else _OUT
        if stated in UNAVAILABLE and self.can_buy and set(self.messages) == {_IN}:
            return _IN
        if stated:
            return stated
        if only and (self.messages or only != _OUT):
            return only
        if self.can_buy and self._sold_out_at is None:
            return next((term for term in self.messages if term != _OUT), _IN)
        return None


def may_be_sold_out(page: ProductPage) -> bool:
    """Far cheaper than `shown_stock`. False if the layout has all the text, and none says so."""
    if page.layout.is_cut or page.document.has(_CAPTIONED):
        return True
    find = phrases_of("pages", "stock").meanings
    return any(_OUT in find(text) for text in page.layout.pieces if len(text) <= _LONGEST_MESSAGE)


def shown_stock(page: ProductPage) -> ShownStock:
    stock = ShownStock()
    layout = page.layout
    first = max(0, layout.heading.start - _PIECES_BEFORE)
    last = min(len(layout.pieces), layout.heading.stop + _PIECES_AFTER)
    find = phrases_of("pages", "stock").meanings
    for piece in range(first, last):
        if (
            stock.last_button is not None
            and piece > max(stock.last_button, layout.heading.stop) + _CLOSE
        ):
            break
        text = layout.pieces[piece]
        if 1 < len(text) <= _LONGEST_MESSAGE and piece not in layout.heading:
            said = set(find(text))
            if said and ("other" not in said or "choose" in said):
                _read_text(page, piece, said, stock)
    if not stock.has_captioned_button:
        _read_captionless(page, stock)
    return stock


def _read_text(page: ProductPage, piece: int, said: set[str], stock: ShownStock) -> None:
    layout = page.layout
    place = page.places.of(layout.element(piece))
    term = next((term for term in _TERMS if term in said), None)
    if place.is_aside or ("notify" in said and term != _OUT) or page.places.is_on_card(place):
        return
    route = place.route(_NAMING_LEVELS + 1)
    is_option = bool(term) and _is_option(layout.pieces[piece], route)
    control = next(filter(_is_control, route), None)
    if control and len(layout.pieces[piece]) <= _LONGEST_CAPTION and not is_option:
        is_plain_link = control.node.tag == "a" and not control.names.roles & _PRESSED
        if is_plain_link and piece < layout.heading.start:
            return
        if "choose" in said:
            if not is_plain_link:
                stock.add_button(control, None, piece)
        elif term == _OUT:
            stock.add_button(control, place, piece, is_sold_out=True)
        elif "buy" in said or term == "PreOrder":
            stock.add_button(control, None if is_plain_link else place, piece)
    if not term or is_option or "choose" in said or place.within & (Role.HIDDEN | Role.BANNER):
        return
    is_labelled = layout.pieces[piece - 1].endswith(":") or ":" in layout.pieces[piece]
    is_close = piece - layout.heading.stop < _CLOSE
    if "notify" in said:
        stock.messages.append(term)
    elif _is_badge(route):
        stock.remarks.append(term)
    elif any(Role.STOCK in at.names.roles for at in route) or (is_labelled and is_close):
        stock.messages.append(term)
    elif is_close:
        # With no other button on the page, no script is waiting to swap the message for one.
        is_final = term == _OUT and len(page.tree.tags("button")) <= bool(control)
        is_bare = is_final and phrases_of("pages", "stock").covering(layout.pieces[piece])
        (stock.messages if is_bare else stock.remarks).append(term)


def _is_control(place: Place) -> bool:
    node = place.node
    return (
        node.tag in ("button", "a")
        or node.attrs.get("role") == "button"
        or Role.BUTTON in place.names.roles
        or (Role.BUY in place.names.roles and len(node.text(strip=True)) <= _LONGEST_CAPTION)
    )


def _is_badge(route: list[Place]) -> bool:
    """Themes put "Sold out" in every page as a badge, and leave it to styles."""
    return bool(route) and "badge" in (route[0].node.attrs.get("class") or "").lower()


def _is_option(message: str, route: list[Place]) -> bool:
    """Whether a message is about one size or colour among several."""
    for at in route[:_NAMING_LEVELS]:
        node = at.node
        if Role.BUY in at.names.roles or node.attrs.get("type") == "submit":
            return False
        if node.tag == "label":
            return True
        more = len(node.text(strip=True)) - len(message)
        is_item = node.tag in ("button", "li") or Role.OPTION in at.names.roles
        if is_item and 0 < more <= _LONGEST_CAPTION and Role.OPTION in at.within:
            return True
        if is_item and node.parent is not None:  # As in a row of "S", "M" and "L: sold out".
            others = [
                each
                for each in islice(node.parent.iter(), 20)
                if each.tag == node.tag and each != node
            ]
            if any(len(text := each.text(strip=True)) <= 4 and text.isalnum() for each in others):
                return True
    return False


def _read_captionless(page: ProductPage, stock: ShownStock) -> None:
    """Buttons that are known by an attribute: inputs, icons, and those in other languages."""
    find = phrases_of("pages", "stock").meanings
    around = page.surroundings[:9][-1] if page.surroundings else None
    for node in around.css(_CONTROLS)[:_MAX_CONTROLS] if around else []:
        attributes = node.attributes
        captions = map(attributes.get, ("value", "alt", "title", "aria-label", "name"))
        said = set(find(" ".join(filter(None, captions))[:_LONGEST_MESSAGE]))
        place = page.places.of(node)
        is_named = Role.BUY in place.names.roles or (node.tag != "a" and _submits_to_cart(place))
        if place.is_aside or not (is_named or said & {"buy", _OUT}) or "other" in said:
            continue
        said.update(find(node.text()[: 10 * _LONGEST_MESSAGE]))
        if not page.places.is_on_card(place) and "notify" not in said:
            stock.add_button(
                place, None if "choose" in said else place, 0, is_sold_out=_OUT in said
            )


def _submits_to_cart(place: Place) -> bool:
    if place.node.attrs.get("type") not in (None, "submit", "image"):
        return False
    form = next((at for at in place.route(6) if at.node.tag == "form"), None)
    action = (form.node.attrs.get("action") or "").lower() if form else ""
    return "cart" in action or "basket" in action
