// The installed package, in Node.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { convert, OptionError, parseSitemap } from "sitesheaf";
import { outcome } from "./outcome.js";

const cases = JSON.parse(readFileSync("cases/cases.json", "utf8"));
const LARGE = '"<p>Barley is sown in spring.</p>".repeat(400_000)';

/**
 * Runs a module in a new process, where no instance exists yet, and gives its lines.
 * @param {string} code
 * @param {string[]} flags
 */
function run(code, ...flags) {
  const module = `import { convert } from "sitesheaf"; ${code}`;
  const args = [...flags, "--input-type=module", "--eval", module];
  return execFileSync(process.execPath, args, { encoding: "utf8" }).trim().split("\n");
}

test("calls made all at once give what sheaf gives", async () => {
  assert.ok(cases.length > 0);
  const found = await Promise.all(cases.map((it) => outcome(it, readFileSync(`cases/${it.file}`))));
  for (const [at, { file, expected }] of cases.entries()) {
    assert.deepEqual({ file, output: found[at] }, { file, output: expected });
  }
});

test("takes buffers, views and URL objects, and refuses other types", async () => {
  const bytes = new TextEncoder().encode("<p>Oats<p>Rye");
  assert.equal(await convert(bytes.buffer), "Oats\n\nRye\n");
  assert.equal(await convert(bytes.subarray(7)), "Rye\n");
  const baseUrl = new URL("https://me:pw@farm.example/");
  assert.equal(await convert("<a href=a>Rye</a>", { baseUrl }), "[Rye](https://farm.example/a)\n");
  assert.equal(baseUrl.username, "me");
  await assert.rejects(convert(7), TypeError);
  await assert.rejects(convert("<p>Rye", { selector: 7 }), TypeError);
  assert.equal(await convert("<p>a\ud800b"), "a\ufffdb\n");
});

test("refuses misspelt options, and reads a buffer as it was at the call", async () => {
  await assert.rejects(convert("<p>Rye", { baseURL: "https://farm.example/" }), /'baseURL'/);
  await assert.rejects(convert("<p>Rye", "https://farm.example/"), OptionError);
  const buffer = Buffer.from("<p>Rye");
  const first = convert(buffer, { selector: null, exclude: null });
  buffer.write("<p>Oat");
  assert.equal(await first, "Rye\n");
});

test("an error gives its detail", async () => {
  await assert.rejects(convert("%PDF-1.7"), { code: "not-html", detail: "application/pdf" });
});

test("gives an index's children and skipped lines", async () => {
  const index = "<sitemapindex><sitemap><loc>a.xml</loc></sitemap></sitemapindex>";
  const { sitemaps } = await parseSitemap(index, { baseUrl: "https://farm.example/" });
  assert.deepEqual(sitemaps, ["https://farm.example/a.xml"]);
  const { skipped } = await parseSitemap("https://farm.example/\nsee above\n");
  assert.deepEqual(skipped, [{ line: 2, reason: 'not a URL: "see above"' }]);
});

test("limits a sitemap after decompression", async () => {
  const document = gzipSync("https://farm.example/\n".repeat(100_000));
  const error = { code: "too-large", message: "too large: over 1 MiB" };
  await assert.rejects(parseSitemap(document, { maxBytes: 1 << 20 }), error);
  await assert.rejects(parseSitemap(document, { maxBytes: -1 }), OptionError);
});

test("a trap fails one page", () => {
  const code = `await convert(${LARGE}).catch((error) => console.log(String(error)));
    console.log(await convert("<p>Rye"));`;
  assert.deepEqual(run(code, "--wasm-max-mem-pages=320"), [
    "ParserError: parser failed: it crashed or ran out of memory",
    "Rye",
  ]);
});

test("an instance is kept until a page grows it", () => {
  const code = `let made = 0;
    WebAssembly.Instance = class extends WebAssembly.Instance {
      constructor(...args) { super(...args); if (this.exports.memory) made++; }
    };
    for (const [html, selector] of [["a"], ["a", "(("], ["a"], [${LARGE}], ["a"], ["a"]]) {
      await convert(html, { selector, fullPage: true }).catch(() => {});
      console.log(String(made));
    }`;
  assert.deepEqual(run(code), ["1", "1", "1", "1", "2", "2"]);
});
