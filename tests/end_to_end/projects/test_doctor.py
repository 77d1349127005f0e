from tests.support.stock import ScrapyProject

SPIDER = """
from dataclasses import dataclass

@dataclass
class Book:
    isbn: str

class Mine(Base):
    name = "mine"
"""


def test_doctor_names_each_table_that_a_crawl_would_refuse(project):
    tables = {
        "books": {"item": "Book", "key": "isbn"},
        "pages": {"item": "Book", "key": "isbn"},
        "titles": {"item": "Book", "key": "title"},
        "films": {"item": "Film", "key": "id"},
    }
    project.configure([], tables=tables)
    ScrapyProject(project, SPIDER)
    project.environment["WITH_ADDON"] = "1"
    output = project.run("doctor", "--offline", status=2).output
    assert "books fits" in output and "films was not checked" in output
    assert "tables.pages: " in output and "tables.titles: title is not" in output
