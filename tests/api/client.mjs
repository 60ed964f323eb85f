// Firecrawl's Node client against a host: client.mjs API KEY SITE [watch]. The site has five pages under /p/.

import assert from "node:assert/strict";
import Firecrawl from "@mendable/firecrawl-js";

const [apiUrl, apiKey, site, watch] = process.argv.slice(2);
const client = new Firecrawl({ apiUrl, apiKey });
const urls = [0, 1, 2, 3, 4].map((number) => `${site}/p/${number}`);

const formats = ["markdown", "html", "rawHtml", "links", "changeTracking"];
const page = await client.scrape(urls[0], { formats, skipTlsVerification: true });
assert.match(page.markdown, /^# Page/);
assert.deepEqual([page.links, page.changeTracking.changeStatus], [[`${site}/`], "new"]);
assert.equal((await client.map(site)).links.length, 6);

const crawl = await client.crawl(site, { limit: 4, pollInterval: 1 });
assert.deepEqual([crawl.status, crawl.data.length], ["completed", 4]);
const batch = await client.batchScrape([...urls, `${site}/gone`], { pollInterval: 1 });
assert.deepEqual(batch.data.map((it) => it.metadata.sourceURL).sort(), urls);
assert.equal((await client.getBatchScrapeErrors(batch.id)).errors[0].error, "http 404");

if (watch) {
  const job = await client.startBatchScrape(urls);
  const watcher = client.watcher(job.id, { kind: "batch", pollInterval: 1 });
  const seen = [];
  await watcher.on("document", (it) => seen.push(it.metadata.sourceURL)).start();
  assert.deepEqual(seen.sort(), urls);
}

const { id } = await client.startCrawl(site, { delay: 5 });
assert.equal(await client.cancelCrawl(id), true);
await assert.rejects(client.scrape(urls[0], { formats: ["summary"] }), /summary/);
