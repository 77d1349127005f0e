// spider-rs, as its README sets it up. It stores nothing, so the URL of each page that it
// delivers goes to a file, to be counted. Its Node API has no limit on requests at once.
const { openSync, writeSync } = require("node:fs");
const { Website } = require("@spider-rs/spider-rs");

const [path, ...urls] = process.argv.slice(2);
const delivered = openSync(path, "w");

function onPage(error, page) {
  if (error) throw error;
  if (page.statusCode === 200) writeSync(delivered, `${page.url}\n`);
}

async function crawl(url) {
  const website = new Website(url).withRespectRobotsTxt(true).withDelay(0).build();
  await website.crawl(onPage);
  // The subscription would keep Node running. Its last pages may still be on their way.
  setTimeout(() => website.unsubscribe(), 50);
}

urls.forEach(crawl);
