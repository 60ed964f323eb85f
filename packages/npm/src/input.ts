/** Callers' values as the components take them. */

import { OptionError } from "./errors.js";
import type { Bytes } from "./types.js";

export function bytesOf(input: Bytes | string): Uint8Array {
  if (typeof input === "string") return new TextEncoder().encode(input);
  if (ArrayBuffer.isView(input)) {
    return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  }
  // `instanceof` would refuse a buffer from another frame, or from a test runner's sandbox.
  if (Object.prototype.toString.call(input) === "[object ArrayBuffer]") {
    return new Uint8Array(input);
  }
  throw new TypeError("expected a string, a Uint8Array or an ArrayBuffer");
}

/** Without any `user:password@`, which would otherwise be copied into every link. */
export function addressOf(baseUrl: string | URL | undefined): string | undefined {
  if (baseUrl == null) return undefined;
  if (!URL.canParse(baseUrl)) throw new OptionError("the base URL is not a valid absolute URL");
  return Object.assign(new URL(baseUrl), { username: "", password: "" }).href;
}

/** A misspelt option would otherwise change nothing, in silence. */
export function checkNames(options: object, known: string[]): void {
  if (typeof options !== "object" || options instanceof URL) {
    throw new OptionError("the options must be an object, such as { baseUrl }");
  }
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown) throw new OptionError(`unknown option '${unknown}': use ${known.join(", ")}`);
}
