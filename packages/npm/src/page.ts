/** `convert` and `select`. */

import type { Absence, Options, Source } from "../generated/interfaces/sitesheaf-parse-extract.js";
import { OptionError, PageError } from "./errors.js";
import { type Extracted, extract } from "./extractor.js";
import { addressOf, bytesOf, checkNames } from "./input.js";
import * as json from "./json.js";
import type { Bytes, ConvertOptions, Json, Schema, SourceOptions } from "./types.js";

const MAX_PAGE_BYTES = 32 << 20;
/** `select` takes them too, so that one object serves both. */
const CONVERT_OPTIONS = "baseUrl contentType format fullPage selector exclude schema".split(" ");
const NO_CONTENT: Options = {
  format: "none",
  fullPage: false,
  exclude: [],
  metadata: false,
  links: false,
  blocks: false,
};
const ABSENCES: Record<Absence["tag"], string> = {
  empty: "no content extracted",
  "script-shell": "no content extracted: an empty script shell that needs JavaScript",
  challenge: "bot challenge: the site sent a challenge instead of the page",
  refresh: "bad redirect: the page only points to ",
  "not-html": "not html: ",
};

/**
 * Gives what `sheaf convert` prints for a page.
 *
 * @param html The page's bytes; or its text, in which case any declared charset is ignored.
 * @throws {PageError | OptionError | ParserError}
 */
export async function convert(html: Bytes | string, options: ConvertOptions = {}): Promise<string> {
  checkNames(options, CONVERT_OPTIONS);
  const { format = "markdown", fullPage = false, schema } = options;
  const [selector, exclude] = [options.selector ?? undefined, options.exclude ?? []];
  if (!["markdown", "text", "json"].includes(format)) {
    throw new OptionError(`unknown format '${format}': use markdown, text or json`);
  }
  const source = sourceOf(html, options);
  const wanted: Options = {
    format: format === "text" ? "text" : "markdown",
    fullPage,
    selector,
    exclude: [exclude].flat(),
    metadata: format === "json",
    links: format === "json",
    blocks: false,
  };
  const extracted = await extract(source, wanted, schema == null ? undefined : textOf(schema));
  const content = contentOf(extracted, selector);
  const url = JSON.stringify(source.url ?? null);
  if (format === "json") return asJson(extracted, content, url);
  return extracted.records === undefined ? content : `{"url":${url},"data":${extracted.records}}\n`;
}

/**
 * Gives the records that a schema finds in a page, which may be none.
 *
 * @throws {PageError | OptionError | ParserError}
 */
export async function select<Row = Record<string, Json>>(
  html: Bytes | string,
  schema: Schema,
  options: SourceOptions = {},
): Promise<Row[]> {
  checkNames(options, CONVERT_OPTIONS);
  const extracted = await extract(sourceOf(html, options), NO_CONTENT, textOf(schema));
  contentOf(extracted, undefined);
  return JSON.parse(extracted.records ?? "[]");
}

function sourceOf(html: Bytes | string, options: SourceOptions): Source {
  const url = addressOf(options.baseUrl);
  const body = bytesOf(html);
  if (body.length > MAX_PAGE_BYTES) {
    throw new PageError(`too large: over ${MAX_PAGE_BYTES >> 20} MiB`, "too-large");
  }
  const header = options.contentType ?? undefined;
  // The header's charset outranks a <meta>, which describes bytes that are gone.
  const asUtf8 = `${(header || "text/html").split(";")[0]}; charset=utf-8`;
  if (typeof html === "string") return { url, contentType: asUtf8, body };
  // The caller may fill the buffer again while the parser loads.
  return { url, contentType: header, body: body.slice() };
}

function textOf(schema: Schema): string {
  return typeof schema === "string" ? schema : JSON.stringify(schema ?? null);
}

function contentOf({ page, records = "[]" }: Extracted, selector: string | undefined): string {
  if (page.content.tag === "ok") return page.content.val;
  const absence = page.content.val;
  if (absence.tag === "empty" && records !== "[]") return "";
  if (absence.tag === "empty" && selector != null) {
    throw new PageError("selector matched no content", "empty");
  }
  const detail = "val" in absence ? absence.val : undefined;
  throw new PageError(ABSENCES[absence.tag] + (detail ?? ""), absence.tag, detail);
}

function asJson({ page, records }: Extracted, content: string, url: string): string {
  const text = (value: string | undefined) => JSON.stringify(value ?? null);
  const { openGraph = [], jsonLd = [], ...named } = page.metadata ?? {};
  // The protocol gives the first of a repeated property precedence.
  const properties = openGraph.reverse().map(([name, value]) => [name, text(value)] as const);
  const metadata = json.object([
    ...Object.entries<string | undefined>(named).map(([key, it]) => [key, text(it)] as const),
    ["title", text(page.title)],
    ["open_graph", json.object(properties)],
    ["json_ld", `[${jsonLd.map(json.rewrite).join(",")}]`],
  ]);
  const members: [string, string][] = [
    ["url", url],
    ["title", text(page.title)],
    ["metadata", metadata],
    ["markdown", text(content)],
    ["links", JSON.stringify(page.links, ["text", "url"])],
  ];
  if (records !== undefined) members.push(["data", json.rewrite(records)]);
  return `${json.object(members)}\n`;
}
