import scrapy


class Member(scrapy.Spider):
    name = "member"

    async def start(self):
        yield scrapy.FormRequest(f"{self.shop}/login", self.logged_in, formdata={"user": "ann"})

    def logged_in(self, response):
        yield from response.follow_all(css="a", callback=self.order)

    def order(self, response):
        yield {"url": response.url}
