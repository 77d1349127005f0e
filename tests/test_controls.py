"""A site's control characters reach no CSV file, terminal or log."""

import csv
import io
import json
import re
from xml.etree import ElementTree

from crawler.cells import csv_cell, json_line
from crawler.controls import CleanStream

HOSTILE = "1\x002\x1b]0;title\x07\x9b2J\x7f\u202e"
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]")
SPIDER = f"""
import scrapy

class Loud(scrapy.Spider):
    name = "loud"
    start_urls = ["data:,"]

    def parse(self, response):
        self.logger.warning("Saw %s", {HOSTILE!r})
        yield {{"name": {HOSTILE!r}, "sizes": [{HOSTILE!r}, chr(0xFFFF)]}}
        raise ValueError({HOSTILE!r})
"""


def test_a_cell_keeps_its_lines_and_hides_no_formula():
    assert csv_cell(HOSTILE) == "1 2 ]0;title  2J  "
    assert csv_cell("a\tb\r\nc") == "a\tb\r\nc"
    assert csv_cell("\x00=1+1") == "' =1+1"


def test_json_escapes_them():
    for text in (HOSTILE, "\x7f"):
        assert json.loads(line := json_line(text)) == text and not CONTROL.search(line)


def test_a_printed_line_cannot_be_overwritten():
    print("a\rb\x1b[2K", file=CleanStream(out := io.StringIO()))
    assert out.getvalue() == "a b [2K\n"


def test_feeds_and_the_log_have_none(project):
    project.configure([])
    project.write("loud.py", SPIDER)
    feeds = ("-o", "a.csv", "-o", "a.xml", "-o", "-:jsonl")
    run = project.run("runspider", "loud.py", *feeds, status=None)
    feed = (project.folder / "a.csv").read_text()
    assert "Saw 1 2" in run.stderr and "ValueError: 1 2" in run.stderr
    assert json.loads(run.stdout)["name"] == HOSTILE
    assert len(list(csv.DictReader(io.StringIO(feed)))) == 1
    assert not CONTROL.search(run.output + feed)
    sizes = ElementTree.parse(project.folder / "a.xml").findall("item/sizes/value")
    assert [size.text for size in sizes] == ["1 2 ]0;title  2J  ", "\ufffd"]
    assert "(local)" not in project.run("status", status=None).stdout
