import pytest

from crawler.config.url_list import read_url_list
from crawler.errors import BadInput

A, B = "https://shop.example/a", "https://shop.example/b,c?ids=1,2"


@pytest.fixture
def read(tmp_path):
    def read(text, name="urls.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_url_list(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# mine\n\n {A}\u200b  # kettle\r\n<{B}>\r\n",
        f"```text\n{A}\n{B}\n```\n",
        f"Kettles, March\n\n{A}\n{B}",
        f"{A[8:]}\n{B[8:]}",
    ],
)
def test_text(read, text):
    assert read(text, "urls.txt") == [A, B]


def test_a_lone_url_with_commas_stays_whole(read):
    assert read(B, "urls.txt") == [B]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"URL\n{A}\n{B}",
        f'{A}\n"{B}"',
        f'{A},9.99\n"{B}",5',
        f'Café,{A}\nTea,"{B}"',
        f"sep=;\nPrices;;\n;;\nname;link;price\nCafé;{A};9,99\n;;\nTea;{B};5,00",
        f"#\timage\tProduct URL\n1\t{A}.jpg\t{A}\n2\t\t{B}",
        f"shop.example|{A[8:]}\nshop.example|{B[8:]}",
        f'url,note\n{A},"two\nlines"\n"{B}"',
    ],
)
def test_tables(read, text, encoding):
    assert read(text, encoding=encoding) == [A, B]


@pytest.mark.parametrize("padding", range(len(A) + 3))
def test_a_long_list_keeps_its_lines_wherever_its_blocks_end(read, padding):
    text = "# " + "x" * (65_500 + padding) + "\n" + f"{A}\n\n" * 3
    assert read(text) == [A] * 3
    with pytest.raises(BadInput, match=":8: 'kettle'"):
        read(text + "kettle")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url\n", "holds no URL"),
        (f"htp://shop.example/\n{A}", ":1: .*does not start with"),
        (f"{A}\n\nkettle", ":3: 'kettle'"),
        (f"{A} {A}", ":1: .*one URL a line"),
        (f"{A}\n{B}", ":2: cannot tell whether ','"),
        (f"old,new\n{A},{A}", ":2: columns 1 and 2"),
        (f"name,url\nTea,{A}\nPot,", ":3: .*missing"),
        (f"name,url\nTea,{A}\nPot,{B}", ":3: .*more cells"),
        (f'url,name\n{A},"Tea\n{A},Pot', ":2: .*quotation marks"),
    ],
)
def test_mistakes_are_named_by_line(read, text, message):
    with pytest.raises(BadInput, match=message):
        read(text)
