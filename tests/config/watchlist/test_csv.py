import pytest

from crawler.config.watchlist import csv_file
from crawler.db.listings.added import key_of_listed

A, B = "https://shop.example/a", "https://shop.example/b"


def brief(watchlist):
    return [(r.product, r.our_price and str(r.our_price), r.url) for r in watchlist.rows]


@pytest.mark.parametrize(
    "lines",
    [
        ["product,our_price,url", "007,30.00,@/a"],
        ["Our products;;", "", "Product;Our price;URL", "007;30,00;@/a", ";;", "Total;30,00;"],
        ["Price", "Source:,@/export", "SKU,My price,Link", "007,30,@/a"],
        ["sep=;", "Artikel-Nr.;Unser Preis;Link", "007;30,-;@/a"],
        ["Item #\tPRICE incl. VAT\tProduct URL", " 007 \t 30.00 \t @/a "],
        ["Référence|Prix TTC|Lien", "007|30,00|shop.example/a"],
        ["N° article;Notre prix;URL concurrent", "007;30,00;@/a"],
        [",,,", ",sku,price,url,", ',"=""007""",30.000000000000004,"=HYPERLINK(""@/a"",""x"")",'],
        ["sku,price,url", "# none yet", "sku,price,url", "'007,30.0,<@/a>"],
        ["sku,price,Shop page,Image", "007,30,@/a,@/a.jpg"],
        ["sku,price,Our link,Their link", "007,30,@/ours,@/a"],
    ],
)
def test_one_row_as_people_save_it(read, lines):
    watchlist = read(*lines)
    assert brief(watchlist) == [("007", "30.00", A)]
    assert watchlist.warnings == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(read, encoding):
    [row] = read("Artikel;Preis;Größe;URL", "Kännchen;9,90 €;groß;@/a", encoding=encoding).rows
    assert (row.product, row.currency, row.columns) == ("Kännchen", "EUR", {"Größe": "groß"})


@pytest.mark.parametrize("header", [[], ["url"], ["Pages to watch"]])
def test_a_list_of_urls_keeps_their_commas(read, header):
    assert brief(read(*header, "@/a", "@/b?c=1,2")) == [
        (A, None, A),
        (f"{B}?c=1,2", None, f"{B}?c=1,2"),
    ]


def test_a_code_is_the_product_and_the_rest_is_carried(read):
    watchlist = read("Name,Art.-Nr.,EAN,Note,,Note,URL", 'Kettle,007,36000291452,"a\nb",x,c,@/a')
    [row] = watchlist.rows
    assert (row.product, row.gtin, row.line) == ("007", "036000291452", 2)
    assert watchlist.columns == list(row.columns) == ["Name", "EAN", "Note", "Column E", "Note (F)"]
    assert list(row.columns.values()) == ["Kettle", "36000291452", "a\nb", "x", "c"]


@pytest.mark.parametrize("shops", ["URL 1,URL 2", "a.example,b.example", "Otto link,Bol link"])
def test_a_column_for_each_shop(read, shops):
    watchlist = read(f"sku,{shops}", "1,@/a,@/b", "2,n/a,@/b")
    assert brief(watchlist) == [("1", None, A), ("1", None, B), ("2", None, B)]


@pytest.mark.parametrize(
    ("cells", "amounts"),
    [
        (["1,299", "12.50"], ["1299.00", "12.50"]),
        (["1.299", "12,50"], ["1299.00", "12.50"]),
        (["1,299", "12,50"], ["1.299", "12.50"]),
        (["1.299", "1.000.000"], ["1299.00", "1000000.00"]),
        (["1\u202f299,5", "1’299.50", "1,23,456.00"], ["1299.50", "1299.50", "123456.00"]),
        (["0,125", "1234.567", ".5", "0"], ["0.125", "1234.567", "0.50", "0.00"]),
        (["3.050E+01"], ["30.50"]),
        (["JPY 1,299"], ["1299"]),
        (["n/a", "-", " -   € ", "#N/A"], ["None"] * 4),
    ],
)
def test_the_column_settles_its_separators(read, cells, amounts):
    rows = read("price;url", *(f"{cell};@/{n}" for n, cell in enumerate(cells))).rows
    assert [str(row.our_price) for row in rows] == amounts


@pytest.mark.parametrize(
    ("heading", "cell", "column", "expected"),
    [
        ("Price", "30", "eur", ("EUR", None)),
        ("Price", "30", "£", ("GBP", None)),
        ("Price", "30,00 zł", "", ("PLN", None)),
        ("Price", "Fr. 30.–", "", ("CHF", None)),
        ("Price (€)", "30", "", ("EUR", None)),
        ("our_price_usd", "$30", "", ("USD", None)),
        ("Price", "$30", "CAD", ("CAD", None)),
        ("Price", "$30", "", (None, "$")),
        ("Price", "30", "", (None, None)),
    ],
)
def test_the_currency_is_taken_where_it_is_certain(read, heading, cell, column, expected):
    [row] = read(f"{heading};Currency;URL", f"{cell};{column};@/a").rows
    assert (row.our_price, row.currency, row.currency_sign) == (30, *expected)


def test_a_products_rows_fill_each_others_blanks(read):
    watchlist = read(
        "product,our_price,currency,target_price,url",
        "K,$30,,,",
        "K,,CAD,,@/a",
        "K,,,25,@/b",
        "K,30.00,,,@/b?utm_source=mail#top",
        "T,on request,,,not sold",
    )
    assert [(r.our_price, r.currency, r.target_price) for r in watchlist.rows] == [
        (30, "CAD", 25)
    ] * 2
    assert [warning.split(":")[1] for warning in watchlist.warnings] == ["2", "6", "5"]


@pytest.mark.parametrize(
    "url", ["https://Bücher.example/größe?b=1&a=ä#x", f"{A}?x=1&y", f"{A}/../b"]
)
def test_the_key_is_that_of_the_request(read, url):
    [row] = read("url", url).rows
    assert (row.url, row.url_key) == (url, key_of_listed(url))


@pytest.mark.parametrize(
    ("rows", "named"),
    [
        (['K,"1,299",,@/a'], ":2: '1,299' under 'price' could be 1299 or 1.299"),
        (['K,"1,50",,@/a', "L,1.50,,@/a", "M,1.299,,@/a"], ":4: '1.299'"),
        (["K,30,00,,@/a"], ":2: it has more cells than the header"),
        (["K,30,@/a"], ":2: its URL is under 'currency'"),
        (["K,10-12,,@/a"], ":2: '10-12' under 'price' is not a price"),
        (["K,-5,,@/a"], "is not a price"),
        (["K,1.30E+03,,@/a"], "is not a price"),
        (["K,5k,,@/a"], "is not a price"),
        (["K,1.2.3,,@/a"], "is not a price"),
        (["K,$5,EUR,@/a"], ":2: its currency is given as EUR and as $"),
        (["K,5,EURR,@/a"], "is not a currency"),
        (["K,5,,@/a", "K,6,,@/b"], ":3: product 'K' has the our_price 6.00 here and 5.00 in row 2"),
        (["K,5,EUR,@/a", "K,$5,,@/b"], ":3: product 'K' has the currency $ here and EUR in row 2"),
        (["4.00638E+12,5,,@/a"], "format the column as text"),
        (["K,5,,htp://shop.example/a"], ":2: 'htp://shop.example/a' cannot be fetched"),
        (["K,5,,@/a @/b"], "holds a space"),
        (["K,5,,https://me:secret@shop.example/"], "'https://shop.example/' cannot be fetched"),
        (['"K,5,,@/a', "L,5,,@/b"], ":2: not CSV"),
    ],
)
def test_an_ambiguous_row_is_named(refusal, rows, named):
    assert named in refusal("product,price,currency,url", *rows)


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        ([""], "is empty"),
        (["sku,price", "1,2"], "no column called url"),
        (["007,30.00,@/a"], "add a header row"),
        (["sku,price,url,note", "1,30,50,@/a"], ":2: it has more cells"),
        (["sku,url,price,note", "1,@/a,30,50,", "2,@/b,9,"], ":2: it has more cells"),
        (["sku,url,price,", "1,@/a,30,50"], ":2: it has more cells"),
        (["sku,A,B", "1,@/a,@/b"], "'A' and 'B' hold URLs"),
        (["Price €,Price £,url", "1,2,@/a"], "could each be the our_price"),
    ],
)
def test_a_layout_that_cannot_be_told_is_refused(refusal, lines, advice):
    assert advice in refusal(*lines)


def test_another_price_is_not_taken_for_ours(read):
    watchlist = read("sku,Price (net),Competitor price,url", "1,10,12,@/a")
    assert brief(watchlist) == [("1", None, A)]
    assert "if 'Price (net)' is your own price" in watchlist.warnings[0]


def test_a_second_column_of_urls_is_not_passed_over_in_silence(read):
    watchlist = read("sku,Competitor URL,URL", "1,@/b,@/a")
    assert brief(watchlist) == [("1", None, A)]
    assert "not 'Competitor URL'" in watchlist.warnings[0]


def test_many_warnings_of_a_kind_are_counted(read):
    warnings = read("sku,url", "0,@/a", *(f"{n}," for n in range(1, 101))).warnings
    assert len(warnings) == 21
    assert "80 more" in warnings[-1]


def test_a_list_past_the_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(csv_file, "MAX_ROWS", 2)
    assert "limit of 2 rows" in refusal("url", "@/a", "@/b")
    assert "limit of 256 columns" in refusal("sku,url" + ",x" * 300)
