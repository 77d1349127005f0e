import json

import openpyxl

from tests.support.shop_pages import product

LIST = "SKU;Brand;Our price;URL\n007;Acme;30,00;{url}\n008;Acme;5,00;\n"


def test_a_crawled_watchlist_in_each_format(project, web):
    shop = web.site({"/a": product("27.00")})
    project.write("list.csv", LIST.format(url=shop.url("/a")))
    project.configure([], watchlist="list.csv")
    project.crawl()
    shown = project.run("report")
    assert "+3.00 (+11.1%) DEARER" in shown.stdout
    assert "list.csv:3: no URL" in shown.stderr
    row, _ = map(json.loads, project.run("report", "--json", "--since", "1h").stdout.splitlines())
    assert (row["lowest_domain"], row["columns"]) == (shop.host, {"Brand": "Acme"})
    project.run("report", "-o", "out.xlsx")
    assert openpyxl.load_workbook(project.folder / "out.xlsx").active["A2"].value == "007"


def test_what_cannot_be_reported_is_refused_and_nothing_is_written(project):
    assert "watchlist: products.csv" in project.run("report", "-o", "out.csv", status=2).stderr
    listing = project.write("list.csv", text := LIST.format(url="http://127.0.0.1/"))
    project.configure([], watchlist="list.csv")
    (project.folder / "link.csv").symlink_to(listing)
    assert "the watchlist itself" in project.run("report", "-o", "link.csv", status=2).stderr
    assert ".xlsx, .csv" in project.run("report", "-o", "out.pdf", status=2).stderr
    assert listing.read_text() == text
    assert not list(project.folder.glob("out.*"))


def test_no_output_takes_the_place_of_a_list_that_the_config_names(project):
    listing = project.write("list.csv", text := LIST.format(url="http://127.0.0.1/"))
    urls = project.write("urls.csv", "http://127.0.0.1/\n")
    project.configure([], watchlist="list.csv", domains={"127.0.0.1": {"urls_file": "urls.csv"}})
    for command in ("export products -o list.csv", f"crawl site -O {listing.as_uri()}"):
        assert "the watchlist itself" in project.run(*command.split(), status=2).stderr
    said = project.crawl("-a", "urls=urls.csv", "-O", "urls.csv", status=2).stderr
    assert "the list of URLs itself" in said
    assert "urls_file" in project.run("export", "pages", "-o", "urls.csv", status=2).stderr
    assert (listing.read_text(), urls.read_text()) == (text, "http://127.0.0.1/\n")


def test_why_knows_of_a_row_that_no_crawl_has_read(project):
    url = "http://127.0.0.1/a"
    project.write("list.csv", LIST.format(url=url))
    project.configure([], watchlist="list.csv")
    said = project.run("why", url).stdout
    assert "row 2 of the watchlist" in said and "leaves it out" not in said
    assert "it is not in the watchlist" in project.run("why", url + "b").stdout
    project.write("list.csv", LIST.format(url=url).replace("30,00", "thirty"))
    assert "the watchlist cannot be read" in project.run("why", url).stdout
