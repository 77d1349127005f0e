"""The demo's watchlist: a few things that "we" sell, and that its shops sell too."""

import csv
from collections.abc import Sequence
from pathlib import Path

from crawler.demo.shops import OUR_PRODUCTS, Shop, path_of

_FILE_NAME = "products.csv"


def write_watchlist(folder: Path, shops: Sequence[Shop]) -> str:
    """Lists each of our products at every shop. Returns the file's name."""
    with (folder / _FILE_NAME).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["SKU", "Name", "Our price", "Currency", "URL"])
        for name, (code, price) in OUR_PRODUCTS.items():
            urls = (f"http://{shop.domain}{path_of(name)}" for shop in shops)
            writer.writerows([code, name, price, "EUR", url] for url in urls)
    return _FILE_NAME
