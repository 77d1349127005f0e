from urllib.parse import urlencode

from tests.db.samples import NOON, lamp, page


def reprice(write, products, path="/", **where):
    """Stores the products at 10, and then at 8."""
    for second, price in enumerate(["10", "8"]):
        priced = [lamp(price, **each) for each in products]
        write(page(path, products=priced, checked_at=NOON + second, content_hash=price, **where))


def test_changes_are_found_by_part_of_a_domain_name_sku_or_url(get, write):
    reprice(write, [{"name": "Ölkanne 100%", "sku": "K-77"}], "/can")
    reprice(write, [{"name": "Lamp"}], url="https://myshop.example/l", domain="myshop.example")

    def found(**query):
        return get(f"/changes?{urlencode(query)}").css("a.name::text").getall()

    for words in ("ölk", "k-77", "%", "shop.example/can", " SHOP  kanne "):
        assert found(q=words) == ["Ölkanne 100%"], words
    assert found(q="shop") == found(domain="shop") == ["Lamp", "Ölkanne 100%"]
    assert found(domain="shop.example") == ["Ölkanne 100%"]
    assert found(domain="shop.example", q="lamp") == found(q="_") == found(q="\0") == []
    assert "No change matches" in get("/changes?q=kettle").get()


def test_variants_are_told_apart(get, write):
    reprice(write, [{"sku": None, "gtin": gtin} for gtin in ("4006381333931", "4006381333948")])
    reprice(write, [{"sku": None, "name": "Lamp " * 40 + size} for size in "SL"], "/long")
    for colour in ("red", "blue"):
        reprice(write, [{}], f"/lamp?colour={colour}")
    subjects = get("/changes").css("td.wide").xpath("normalize-space()").getall()
    assert len(set(subjects)) == len(subjects) == 6
