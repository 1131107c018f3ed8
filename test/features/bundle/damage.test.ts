import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { tinyModel } from "../../../scripts/tiny-model.mjs";
import { inspectJob } from "../../../src/contracts/bundle";
import { InputError } from "../../../src/contracts/errors";
import { inspectBundle } from "../../../src/serving/bundle/inspect";
import { compressTokenizer, inflateTokenizer } from "../../../src/serving/bundle/litertlm";
import { readMetadata, writeMetadata } from "../../../src/serving/bundle/metadata";
import { metadataOf, openBundle } from "../../../src/serving/bundle/open";
import { Region } from "../../../src/serving/bundle/region";
import { readTflite } from "../../../src/serving/bundle/tflite";
import { folders, golden, tokenizerJson } from "./support";

const model = Buffer.from(tinyModel({ vocabSize: 16 }));
const bundles = { task: readFileSync(golden("google.task")), litertlm: readFileSync(golden("google.litertlm")) };
const packedTokenizer = Buffer.from(compressTokenizer(Buffer.from(JSON.stringify(tokenizerJson()))));

/** Overwrites a few places, often with the values that break a length or an offset. Padding is left alone. */
function mutations(original) {
  const places = [...original.keys()].filter((at) => original.subarray(Math.max(0, at - 8), at + 8).some(Boolean));
  const place = fc.oneof(
    fc.nat(places.length - 1),
    fc.nat(400),
    fc.nat(400).map((back) => places.length - 1 - back),
  );
  const extremes = [
    [0xff, 0xff, 0xff, 0xff],
    [0xff, 0xff, 0xff, 0x7f],
    [0, 0, 0, 0x80],
    [0, 0, 0, 0],
  ];
  const patch = fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 4 }), fc.constantFrom(...extremes));
  return fc.array(fc.tuple(place, patch), { minLength: 1, maxLength: 6 }).map((edits) => {
    const bytes = Buffer.from(original);
    for (const [index, values] of edits) Buffer.from(values).copy(bytes, places.at(index % places.length));
    return bytes;
  });
}

const readsOrRefuses = (read) => (bytes) => {
  try {
    read(Region.of(bytes));
  } catch (error) {
    expect(error).toBeInstanceOf(InputError);
  }
};

describe("a TFLite model", () => {
  test("is refused wherever it is cut, but for the padding at its end", () => {
    const end = model.findLastIndex(Boolean);
    for (let length = 0; length <= end; length++) {
      expect(() => readTflite(Region.of(model.subarray(0, length))), `at ${length}`).toThrow(InputError);
    }
  });

  test("is refused when the weights after its flatbuffer are cut", () => {
    const whole = Buffer.concat([tinyModel({ weights: { offset: 8192, size: 1000 } })], 9192);
    expect(readTflite(Region.of(whole)).map(({ key }) => key)).toEqual(["prefill", "decode"]);
    expect(() => readTflite(Region.of(whole.subarray(0, -1)))).toThrow(/cut off.*9,191 bytes.*9,192/);
  });

  test("is read or refused after any mutation", () => {
    fc.assert(fc.property(mutations(model), readsOrRefuses(readTflite)), { numRuns: 3000 });
  });

  test("is refused when shared tables describe far more work than its size", () => {
    // n subgraphs that are all one table, with n tensors that are all one table: n² visits in 8n bytes.
    const count = 20_000;
    const bytes = Buffer.alloc(64 + 8 * count + 32);
    const vector = (at, target) => {
      bytes.writeUInt32LE(count, at);
      for (let item = at + 4; item < at + 4 + 4 * count; item += 4) bytes.writeUInt32LE(target - item, item);
    };
    const [subgraph, tensor] = [44 + 4 * count, 56 + 8 * count];
    bytes.write(
      "\x20\0\0\0TFL3\x0a\0\x08\0\0\0\0\0\x04\0\x06\0\x08\0\x04\0\x04\0\x04\0\0\0\0\0\x18\0\0\0\x04",
      "latin1",
    );
    vector(40, subgraph);
    bytes.writeInt32LE(subgraph - 18, subgraph);
    bytes.writeUInt32LE(4, subgraph + 4);
    vector(subgraph + 8, tensor);
    bytes.writeInt32LE(tensor - 24, tensor);
    expect(() => readTflite(Region.of(bytes))).toThrow(/describe more than it can hold/);
  });
});

describe.each(Object.entries(bundles))("a .%s", (format, original) => {
  const end =
    format === "task"
      ? original.length
      : Math.max(...openBundle(Region.of(original)).entries.map(({ data }) => data.offset + data.size));

  test("is refused wherever it is cut", () => {
    const isRefused = (length) => expect(() => openBundle(Region.of(original.subarray(0, length)))).toThrow(InputError);
    fc.assert(
      fc.property(fc.nat(end - 1), (length) => void isRefused(length)),
      { numRuns: 500 },
    );
  });

  test("is read or refused after any mutation", () => {
    fc.assert(
      fc.property(
        mutations(original),
        readsOrRefuses((file) => metadataOf(openBundle(file))),
      ),
      { numRuns: 2000 },
    );
  });

  test("gets a valid report after any mutation", async () => {
    const isReported = async (bytes) =>
      void inspectJob.result.parse(await inspectBundle(Region.of(bytes), { prompt: "a" }, folders));
    await fc.assert(fc.asyncProperty(mutations(original), isReported), { numRuns: 300 });
  });

  test("has metadata that is refused or can be rewritten after any mutation", () => {
    const rewrite = (region) => {
      const old = readMetadata(region, format);
      const bytes = writeMetadata({ ...old.settings, promptPrefixUser: "new" }, format, old);
      expect(readMetadata(Region.of(bytes), format).settings.promptPrefixUser).toBe("new");
    };
    const { bytes } = metadataOf(openBundle(Region.of(original)));
    fc.assert(fc.property(mutations(bytes), readsOrRefuses(rewrite)), { numRuns: 2000 });
  });
});

describe("a compressed tokenizer", () => {
  test("is unpacked or refused after any mutation", () => {
    fc.assert(fc.property(mutations(packedTokenizer), readsOrRefuses(inflateTokenizer)), { numRuns: 300 });
  });

  test.each([0n, 10n, 2n ** 40n])("is refused when it claims to have %s bytes", (length) => {
    const bytes = Buffer.from(packedTokenizer);
    bytes.writeBigUInt64LE(length);
    expect(() => inflateTokenizer(Region.of(bytes))).toThrow(InputError);
  });
});
