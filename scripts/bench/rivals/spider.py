"""A list with its details in Scrapy, with no checkpoint and no log: spider.py URL CONCURRENCY FILE."""
import sys

import scrapy
from scrapy.crawler import CrawlerProcess

url, concurrency, file = sys.argv[1:]


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = [url]

    def parse(self, response):
        yield from response.follow_all(css="a.next")
        for product in response.css(".product"):
            row = {
                "name": product.css("h2::text").get(),
                "price": float(product.css(".price::text").get()[1:]),
                "url": response.urljoin(product.css("a::attr(href)").get()),
            }
            yield scrapy.Request(row["url"], self.detail, cb_kwargs={"row": row})

    def detail(self, response, row):
        yield {
            **row,
            "sku": response.css(".sku::text").get(),
            "stock": int(response.css(".stock::text").get()),
            "description": response.css(".description::text").get(),
            "specs": {line.css("th::text").get(): line.css("td::text").get() for line in response.css(".specs tr")},
        }


process = CrawlerProcess({
    "CONCURRENT_REQUESTS": int(concurrency),
    "CONCURRENT_REQUESTS_PER_DOMAIN": int(concurrency),
    "FEEDS": {file: {"format": "jsonlines"}},
    "LOG_LEVEL": "ERROR",
    "REQUEST_FINGERPRINTER_IMPLEMENTATION": "2.7",
    "TELNETCONSOLE_ENABLED": False,
})
process.crawl(Shop)
process.start()
