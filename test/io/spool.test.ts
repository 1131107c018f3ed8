import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteBuilder } from "../../src/io/byte-builder";
import { Spool } from "../../src/io/spool";
import { scratchFolder } from "../support/files";

test("any range reads back as it was written, between appends and past the cache's size, with no file left", () => {
  const folder = scratchFolder();
  const spool = new Spool(folder);
  const all = randomBytes(20e6);
  const read = (start, size) => {
    const out = new ByteBuilder();
    spool.copyTo(out, start, size);
    return all.subarray(start, start + size).equals(out.take());
  };
  for (let start = 0; start < all.length; start += 100_000) {
    expect(spool.append(all.subarray(start, start + 100_000))).toBe(start);
    expect(read(start, 100_000)).toBe(true);
  }
  fc.assert(fc.property(fc.nat(all.length - 50_000), fc.nat(50_000), read));
  expect(readdirSync(folder)).toEqual([]);
  spool.close();
});
