import { closeSync, openSync, readdirSync, readFileSync, statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter } from "@zip.js/zip.js";
import { expect, test } from "vitest";
import { Copier } from "../../../src/features/bundle/copy";
import { extract } from "../../../src/features/bundle/extract";
import { openBundle } from "../../../src/serving/bundle/open";
import { Region } from "../../../src/serving/bundle/region";
import { layOutTask } from "../../../src/serving/bundle/task";
import { scratchFolder } from "../../support/files";
import { golden } from "./support";

const control = { signal: new AbortController().signal, progress() {} };
const entry = (name, bytes) => ({ name, kind: "other", data: Region.of(Buffer.from(bytes)) });

async function zip(files, level) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { level, extendedTimestamp: false, useWebWorkers: false });
  for (const name of files) await writer.add(name, new Uint8ArrayReader(Buffer.alloc(99)));
  return Region.of(await writer.close());
}

test("an entry of several blocks is copied whole, with the checksum that another zip reader expects", async () => {
  const bytes = Buffer.alloc(5_000_003, "0123456");
  const [path, entries] = [join(scratchFolder(), "a.task"), [entry("a", bytes), entry("empty", ""), entry("é", "x")]];
  await new Copier(control, "Writing", entries).write(path, entries, layOutTask(entries), true);
  const read = await new ZipReader(new Uint8ArrayReader(new Uint8Array(readFileSync(path)))).getEntries();
  expect(read.map(({ filename }) => filename)).toEqual(["a", "empty", "é"]);
  expect(read[0].signature).toBe(crc32(bytes));
  expect(bytes.equals(await read[0].getData(new Uint8ArrayWriter(), { useWebWorkers: false }))).toBe(true);
});

test("a cancelled copy stops at the next block", async () => {
  const cancel = new AbortController();
  const [path, entries] = [join(scratchFolder(), "a.task"), [entry("a", Buffer.alloc(9e6))]];
  const copier = new Copier({ signal: cancel.signal, progress: () => cancel.abort() }, "Writing", entries);
  await expect(copier.write(path, entries, layOutTask(entries), true)).rejects.toThrow(/abort/);
  expect(statSync(path).size).toBeLessThan(3e6);
});

// Windows would fill the hole with 5 GB of zeros.
test.skipIf(process.platform === "win32")("entries past 4 GB get zip64 headers and stay aligned", async () => {
  const entries = [{ name: "TF_LITE_PREFILL_DECODE", data: { size: 5e9 + 1 } }, entry("TOKENIZER_MODEL", "abc")];
  const layout = layOutTask(entries);
  const path = join(scratchFolder(), "sparse.task");
  const file = openSync(path, "w");
  for (const { offset, bytes } of layout.framing([0, 0])) writeSync(file, bytes, 0, bytes.length, offset);
  closeSync(file);
  const read = await Region.withFiles(async (open) => openBundle(open(path)));
  expect(read.entries.map(({ data }) => [data.offset, data.size])).toEqual([
    [76, 5e9 + 1],
    [5_000_000_124, 3],
  ]);
  expect(statSync(path).size).toBe(layout.size);
});

test("an ordinary zip is read with a warning, and a compressed one is refused", async () => {
  const { problems } = openBundle(await zip(["a", "TF_LITE_EMBEDDER"], 0));
  expect(problems.map(({ code }) => code)).toContain("ordinary-zip");
  const compressed = await zip(["METADATA"], 6);
  expect(() => openBundle(compressed)).toThrow(/METADATA is compressed/);
});

test("entries that share their bytes are refused", () => {
  const bytes = readFileSync(golden("google.task"));
  bytes.writeUInt32LE(4, bytes.lastIndexOf("PK\x01\x02") + 42);
  expect(() => openBundle(Region.of(bytes))).toThrow(/overlap/);
});

test("no entry's name leads out of the folder or onto another entry", async () => {
  const names = ["../up", "/root", "C:\\x", "..", ".", "", "NUL", "a/b", "a_b", "A_B", "x".repeat(999)];
  const parent = scratchFolder();
  const files = await extract(
    names.map((name) => entry(name, name)),
    join(parent, "parts"),
    control,
  );
  expect(readdirSync(parent)).toEqual(["parts"]);
  expect(files.filter((name) => !/^[\w-][\w.-]*$/.test(name) || name === "NUL")).toEqual([]);
  expect(new Set(files.map((name) => name.toLowerCase())).size).toBe(names.length);
  expect(files.map((name) => readFileSync(join(parent, "parts", name), "utf8"))).toEqual(names);
});
