import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { ByteBuilder } from "../../src/io/byte-builder";
import { Spool } from "../../src/io/spool";
import { scratchFolder } from "../support/files";

test.each([0, 3e6, 30e6])(
  "with %i bytes of memory, any range reads back as it was written, and no file is left",
  (memoryInBytes) => {
    const folder = scratchFolder();
    const spool = new Spool({ folder, memoryInBytes });
    const all = randomBytes(20e6);
    const read = (start, size) => {
      const out = new ByteBuilder();
      spool.copyTo(out, start, size);
      const expected = all.subarray(start, start + size);
      return expected.equals(out.take()) && expected.equals(spool.read(Buffer.alloc(size), start));
    };
    for (let start = 0; start < all.length; start += 100_000) {
      expect(spool.append(all.subarray(start, start + 100_000))).toBe(start);
      expect(read(start, 100_000)).toBe(true);
    }
    fc.assert(fc.property(fc.nat(all.length - 50_000), fc.nat(50_000), read));
    expect(readdirSync(folder)).toEqual([]);
    spool.close();
  },
);
