from tests.support.stock import ScrapyProject


def test_a_plain_spider_gives_the_items_that_scrapy_alone_gives(project, web):
    bot = ScrapyProject(
        project,
        """
        class Mine(Base):
            name = "mine"
            def parse(self, response):
                yield from response.follow_all(css="a", callback=self.title)
        """,
    )

    assert bot.same_as_stock(lambda: web.catalogue(2)) == [
        [{"title": "Item 1"}, {"title": "Item 2"}]
    ]
    assert len(project.export("items")) == 2
