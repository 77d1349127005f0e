import csv
import io
import json
from decimal import Decimal

import pytest

from crawler.engine.csv_feed import CsvExporter
from tests.support.replies import page


def exported(item):
    file = io.BytesIO()
    exporter = CsvExporter(file)
    exporter.export_item(item)
    exporter.finish_exporting()
    [row] = csv.DictReader(io.StringIO(file.getvalue().decode(), newline=""))
    return row


def test_no_heading_or_cell_is_a_formula():
    item = {"=a": "=1", "raw": b"@b", "tags": ["+c", "d"], "loss": "-1.5", "count": -2}
    row = {"'=a": "'=1", "raw": "'@b", "tags": "'+c,d", "loss": "-1.5", "count": "-2"}
    assert exported(item) == row


def test_nested_values_are_json_where_they_can_be():
    row = exported({"offers": [{"price": Decimal("1.50"), "sku": None}], "odd": {(1, 2): 3}})
    assert row == {"offers": '[{"price": "1.50", "sku": null}]', "odd": "{(1, 2): 3}"}


@pytest.mark.slow
def test_a_crawls_csv_feed_keeps_site_text_as_text(web, project):
    product = {"@type": "Product", "name": "Pot", "offers": {"price": "2", "priceCurrency": "EUR"}}
    head = f'<script type="application/ld+json">{json.dumps(product)}</script>'
    project.configure([web.site({"/": page("=1+1", head=head)})])
    project.crawl("-o", "pages.csv")
    [row] = csv.DictReader(io.StringIO((project.folder / "pages.csv").read_text()))
    assert (row["title"], json.loads(row["products"])[0]["name"]) == ("'=1+1", "Pot")
