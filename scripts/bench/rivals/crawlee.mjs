// A list with its details in Crawlee, with no browser and its storage in memory: crawlee.mjs URL CONCURRENCY FILE.
import fs from "node:fs";
import { CheerioCrawler, Configuration, log, LogLevel } from "@crawlee/cheerio";

const [url, concurrency, file] = process.argv.slice(2);
const out = fs.createWriteStream(file);
log.setLevel(LogLevel.ERROR);

const crawler = new CheerioCrawler(
  {
    minConcurrency: Number(concurrency),
    maxConcurrency: Number(concurrency),
    async requestHandler({ $, request, addRequests }) {
      const { row } = request.userData;
      if (row) {
        const specs = Object.fromEntries(
          $(".specs tr")
            .toArray()
            .map((line) => [$(line).find("th").text(), $(line).find("td").text()]),
        );
        out.write(`${JSON.stringify({ ...row, sku: $(".sku").text(), stock: Number($(".stock").text()), description: $(".description").text(), specs })}\n`);
        return;
      }
      const absolute = (link) => new URL($(link).attr("href"), request.loadedUrl).href;
      const rows = $(".product")
        .toArray()
        .map((product) => ({
          name: $(product).find("h2").text(),
          price: Number($(product).find(".price").text().slice(1)),
          url: absolute($(product).find("a")),
        }));
      await addRequests([...$("a.next").toArray().map(absolute), ...rows.map((each) => ({ url: each.url, userData: { row: each } }))]);
    },
  },
  new Configuration({ persistStorage: false }),
);
await crawler.run([url]);
out.end();
