"""Amounts that are not the price, beside one that is, in many languages and layouts."""

from decimal import Decimal

import pytest

# Each line is the language, the price of 49, and an amount that is not the price.
OTHERS = """
en | £49.00 | £19.60 per kg
en | $49.00 | ($1.53 / fl oz)
en | £49.00 | 4.90 £/100ml
en | £49.00 | Price per litre: £24.50
en | $49.00 | $8.17 each
en | £49.00 | £0.49 per tea bag
de | 49,00 € | Stammkundenpreis 39,00 €
de | 49,00 € | Noch 26 € bis zum kostenlosen Versand
de | 49,00 € | Grundpreis: 98,00 €
de | 49,00 €* | Inhalt: 0,5 kg (98,00 €* / 1 kg)
de | 49,00 € | 1 l = 24,50 €
de | 49,00 € | 9,80 € je 100 g
de | 49,00 € | 9,80 €/m²
fr | 49,00 € | Prix au kilo : 98,00 €
fr | 49,00 € | soit 98,00 € le kg
es | 49,00 € | 98,00 € el kilo
it | 49,00 € | 98,00 € al kg
pt | R$ 49,00 | R$ 98,00 o quilo
nl | € 49,00 | € 4,90 per stuk
nl | € 49,00 | Prijs per kilo € 98,00
pl | 49,00 zł | 98,00 zł za kg
cs | 49 Kč | Cena za 100 g: 9,80 Kč
sv | 49 kr | Jmf-pris 98 kr
da | 49,00 kr. | 98,00 kr. pr. kg
fi | 49,00 € | 98,00 €/kg
hu | 49 Ft | Egységár: 98 Ft
tr | 49,00 TL | 98,00 TL/kg
ru | 49 ₽ | 98 ₽ за 1 кг
el | 49,00 € | 98,00 € το κιλό
ja | 49円 | 100gあたり 12円
zh | ¥49.00 | ¥9.80/斤
ko | 49원 | 100g당 12원
ar | 49 ر.س | 98 ر.س / كجم
en | $49.00 | or 4 interest-free payments of $12.25 with Klarna
en | £49.00 | From £4.08/month
en | £49.00 | Pay in 3 instalments of £16.33
de | 49,00 € | ab 9 €/Monat
de | 49,00 € | oder 12 Raten à 4,30 €
de | 49,00 € | mtl. 4,30 €
fr | 49,00 € | 3 x 16,33 €
fr | 49,00 € | ou 4 fois 12,25 € sans frais
es | 49,00 € | 12 cuotas de 4,08 €
it | 49,00 € | 3 rate da 16,33 € senza interessi
pt | R$ 49,00 | 12x de R$ 4,90 sem juros
nl | € 49,00 | of € 4,08 per maand
pl | 49,00 zł | Rata od 4,90 zł
cs | 49 Kč | na splátky od 5 Kč
no | 49 kr | Delbetal fra 9 kr/mnd
fi | 49,00 € | alk. 4,90 €/kk
ro | 49,00 lei | de la 4,90 lei/lună
tr | 49,00 TL | 3 taksit x 16,33 TL
uk | 49 грн | від 5 грн/міс
el | 49,00 € | 12 δόσεις των 4,08 €
ja | 49円 | 月々 5円
ko | 49원 | 월 5원
en | £49.00 | £39.00 Clubcard Price
en | £49.00 | £39.00 with Nectar
en | $49.00 | $39.00 for members
en | $49.00 | $44.10 with code SAVE10
en | $49.00 | Subscribe & Save: $44.10
en | $49.00 | App price $44.00
de | 49,00 € | Mitgliederpreis 39,00 €
de | 49,00 € | 39,00 € mit Kundenkarte
de | 49,00 € | 44,10 € im Spar-Abo
de | 49,00 € | Mit Gutschein nur 39,00 €
fr | 49,00 € | Prix adhérent 39,00 €
fr | 49,00 € | 39,00 € avec la carte
es | 49,00 € | Precio socio: 39,00 €
it | 49,00 € | 39,00 € con carta fedeltà
pt | R$ 49,00 | R$ 46,55 no Pix
nl | € 49,00 | Ledenprijs € 39,00
pl | 49,00 zł | 39,00 zł z kodem LATO
pl | 49,00 zł | Cena dla klubowiczów 39,00 zł
cs | 49 Kč | 39 Kč s aplikací
sv | 49 kr | Medlemspris 39 kr
fi | 49,00 € | Jäsenhinta 39,00 €
ro | 49,00 lei | 39,00 lei cu cardul
hu | 49 Ft | Klubár: 39 Ft
tr | 49,00 TL | Sepette 39,00 TL
ru | 49 ₽ | 39 ₽ по карте
el | 49,00 € | Τιμή μέλους 39,00 €
ja | 49円 | 会員価格 39円
zh | ¥49.00 | 券后 ¥39.00
ko | 49원 | 회원가 39원
ar | 49 ر.س | سعر الأعضاء 39 ر.س
en | £49.00 | 2 for £90.00
en | $49.00 | Buy 3 for $45.00 each and save 8%
en | $49.00 | 10 or more $41.00
en | $49.00 | 6-pack $270.00
de | 49,00 € | ab 10 Stück 41,00 €
de | 49,00 € | 41,00 € ab 10 Stk.
fr | 49,00 € | À partir de 10 pièces : 41,00 €
nl | € 49,00 | 2 voor € 90,00
pl | 49,00 zł | od 10 szt. 41,00 zł
ru | 49 ₽ | от 10 шт. 41 ₽
en | £49.00 | Free delivery over £75
en | £49.00 | Delivery £4.99
en | $49.00 | + $4.99 shipping
en | $49.00 | Spend $26.00 more for free shipping
de | 49,00 € | zzgl. 4,90 € Versand
de | 49,00 € | Versandkostenfrei ab 75 €
fr | 49,00 € | Livraison offerte dès 75 €
es | 49,00 € | Envío gratis a partir de 75 €
it | 49,00 € | Spese di spedizione 4,90 €
pt | R$ 49,00 | Frete grátis acima de R$ 199
nl | € 49,00 | Gratis verzending vanaf € 75
pl | 49,00 zł | Dostawa od 9,99 zł
cs | 49 Kč | Doprava zdarma nad 999 Kč
sv | 49 kr | Fri frakt över 499 kr
fi | 49,00 € | Toimitus alk. 4,90 €
ro | 49,00 lei | Livrare 15,00 lei
hu | 49 Ft | Szállítási díj: 990 Ft
tr | 49,00 TL | 300 TL üzeri kargo bedava
uk | 49 грн | Доставка 60 грн
el | 49,00 € | Μεταφορικά 3,00 €
ja | 49円 | 送料 550円
zh | ¥49.00 | 运费 ¥8.00
ko | 49원 | 배송비 3,000원
ar | 49 ر.س | رسوم الشحن 15 ر.س
en | $49.00 | Used: $31.00
en | $49.00 | Refurbished from $35.00
de | 49,00 € | Gebraucht ab 31,00 €
fr | 49,00 € | D'occasion à partir de 31,00 €
es | 49,00 € | Reacondicionado 31,00 €
pl | 49,00 zł | Używany 31,00 zł
ru | 49 ₽ | Б/у 31 ₽
ja | 49円 | 中古 31円
en | £49.00 | Save £10.00
en | £49.00 | £10 off
en | £49.00 | -£10.00
de | 49,00 € | Sie sparen 10,00 €
fr | 49,00 € | Économisez 10,00 €
fr | 49,00 € | Dont 0,30 € d'éco-participation
es | 49,00 € | Ahorras 10,00 €
cs | 49 Kč | Ušetříte 10 Kč
en | £49.00 | Was £59.00
en | £49.00 | RRP £59.00
en | £49.00 | Regular price £59.00
en | €49.00 | Lowest price in the last 30 days: €45.00
de | 49,00 € | statt 59,00 €
de | 49,00 € | 59,00 € UVP
de | 49,00 € | Niedrigster Preis der letzten 30 Tage: 45,00 €
fr | 49,00 € | au lieu de 59,00 €
it | 49,00 € | Prezzo più basso negli ultimi 30 giorni: 45,00 €
pt | R$ 49,00 | De R$ 59,00
pl | 49,00 zł | Najniższa cena z 30 dni przed obniżką: 45,00 zł
sv | 49 kr | Ord. pris 59 kr
hu | 49 Ft | 59 Ft helyett
zh | ¥49.00 | 原价 ¥59.00
en | £49.00 inc. VAT | £40.83 ex. VAT
en | £49.00 | Ex Tax: £40.83
de | 49,00 € inkl. 19% MwSt. | 41,18 € zzgl. MwSt.
fr | 49,00 € TTC | 40,83 € HT
it | 49,00 € | 40,16 € + IVA
nl | € 49,00 | € 40,50 excl. btw
pl | 49,00 zł brutto | 39,84 zł netto
cs | 49 Kč | 40,50 Kč bez DPH
fi | 49,00 € | 39,04 € (alv 0 %)
ja | 49円(税込) | 45円(税抜)
en | €49.00 | approx. US$53.00
"""
LAYOUTS = {
    "blocks": "<div class=price>{}</div><div class=price>{}</div>",
    "spans": "<div><span>{}</span> <span>{}</span></div>",
    "nested": "<section><p><b>{}</b></p></section><section><p><b>{}</b></p></section>",
}
CASES = [tuple(line.split(" | ")) for line in OTHERS.strip().splitlines()]


@pytest.mark.parametrize(("lang", "price", "other"), CASES)
def test_the_other_amount_loses_wherever_it_stands(shop, lang, price, other):
    pages = [
        layout.format(*pair)
        for layout in LAYOUTS.values()
        for pair in ((price, other), (other, price))
    ]
    assert [page for page in pages if shop.price(page, lang=lang) != 49] == []


@pytest.mark.parametrize(
    "markup",
    [
        "<dl><dt>Member price<dd>€39.00<dt>Price<dd>€49.00</dl>",
        "<table><tr><th>Delivery<td>€4.90<tr><th>Price<td>€49.00</table>",
        "<p>Member price</p><p>€39.00</p><p>Regular price</p><p>€49.00</p>",
        "<div><div>€39.00</div><div>Member price</div></div><div><div>€49.00</div></div>",
        "<div><b class=price>€98.00</b><div>per kg</div></div><div><b>€49.00</b></div>",
        "<p><span class=price>98,00 €</span><span>/</span><span>kg</span></p><p>49,00 €</p>",
        "<p>Free delivery over <span class=price>€75.00</span></p><p>€49.00</p>",
        "<p>Was €59.00, now €49.00</p>",
        "<p>Now €49.00 was €59.00</p>",
        "<p>De R$ 59,00 por R$ 49,00</p>",
        "<p>Van € 59,00 voor € 49,00</p>",
        "<p>49,00 € (98,00 €/kg)</p>",
        "<p>98,00 €/kg 49,00 €</p>",
        "<p>49,00 € Grundpreis: 98,00 €</p>",
        "<p>€49.00 Member price €39.00</p>",
        "<p>£40.83 ex VAT £49.00 inc VAT</p>",
        "<p>Inc VAT £49.00 Ex VAT £40.83</p>",
        "<p>49,00 € inkl. MwSt., zzgl. 4,90 € Versand</p>",
        "<p><span>€59.00</span><span>€49.00</span><span>-17%</span></p>",
        "<p><span>€59.00</span> <span>€49.00</span> <span>Save €10.00</span></p>",
        "<style>.a{text-decoration:line-through}</style><b class=a>€59.00</b><b>€49.00</b>",
        "<p class=price>€49.00 – €79.00</p>",
        "<p class=price>49,00 - 79,00 €</p>",
        "<p class=price>From €49.00</p>",
        "<p class=price>€ 49,00 per stuk</p>",
        "<p class=price>49,00 € / m</p>",
        "<p class=price>49,00 € / 250 g</p>",
        "<p class=price>£49.00 ex VAT</p>",
        "<p class=price>Regular price £49.00</p>",
        "<p class=price>Refurbished: £49.00</p>",
        "<p class=price>6-pack £49.00</p>",
        "<p class=price>2 Stück 49,00 €</p>",
        "<p class=price>49,00 € inkl. MwSt. zzgl. <a href=/versand>Versand</a></p>",
        "<p class=price>£49.00 + delivery</p>",
        "<p class=price>£49.00 Free delivery</p>",
        "<p><span>Free delivery</span><span class=price>£49.00</span></p>",
        "<p><span>Save 20%</span><span class=price>£49.00</span></p>",
        "<div><p>Delivery in 2 days</p><p class=price>£49.00</p></div>",
        "<p>Free delivery</p><p class=price>£49.00</p>",
        "<p class=price><span class=qty>2</span><span>49,00 €</span></p>",
        "<p><span>4.5</span><span>$</span><span>49.00</span></p>",
        "<p>An 8 ft cable</p><p>€49.00</p>",
        "<p class=price hidden>€59.00</p><p class=price>€49.00</p>",
        '<p class=price style="display: none">€59.00</p><p class="hidden md:block">€49.00</p>',
        "<p class=price-club>€39.00</p><p class=price>€49.00</p>",
        "<p class=unitPrice>€9.80</p><p class=price>€49.00</p>",
        "<ul class=tier-prices><li>€41.00<li>€39.00</ul><p class=price>€49.00</p>",
        "<table><tr><th>Quantity<th>Price<tr><td>1 - 9<td>€49.00<tr><td>10 - 49<td>€45.00"
        "<tr><td>50+<td>€41.00</table>",
        "<label><input type=radio>1 l €39.00</label><label><input type=radio checked>2 l €49.00"
        "</label>",
    ],
)
def test_labels_and_sentences(shop, markup):
    assert shop.price(markup) == Decimal(49)


@pytest.mark.parametrize(
    "markup",
    [
        "<p class=price>Member price €39.00</p>",
        "<p class=price>€98.00 per kg</p>",
        "<p class=price>€4.08 a month</p>",
        "<p class=price><del>€59.00</del></p>",
        "<p>Free delivery over <span class=price>€75.00</span></p>",
        "<p class=price>€39.00</p><p class=price>€49.00</p>",
    ],
)
def test_no_price_beats_a_guess(shop, markup):
    assert shop.price(markup) is None
