import { appendFileSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openDataset } from "../../../src/core/datasets/open";
import { jsonl, readJsonl, scratchFile } from "../../support/files";
import { golden, piped, readAll, readFile, refusal } from "./support";

const rows = [
  { id: 1, prompt: "Café “x”, y; €5", completion: "4" },
  { id: 2, prompt: 'Say "hi"\nnow \\', completion: "[1, 2]" },
  { id: 3, prompt: "a\tb", completion: "true" },
];
const pretty = (value) => JSON.stringify(value, null, 2);
const quoted = (cell) => (/[",;\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
const table = (delimiter, ending = "\n") =>
  [Object.keys(rows[0]), ...rows.map(Object.values)]
    .map((cells) => cells.map(quoted).join(delimiter) + ending)
    .join("");
const windows1252 = (text) =>
  Buffer.from(text.replace("“", "\x93").replace("”", "\x94").replace("€", "\x80"), "latin1");

const forms = {
  JSONL: jsonl(rows),
  "an array": pretty(rows),
  "an array on one line": JSON.stringify(rows),
  "an array with a row on each line": `[\n${rows.map((row) => JSON.stringify(row)).join(",\n")}\n]\n`,
  "two arrays": `${pretty(rows.slice(0, 1))}\n${pretty(rows.slice(1))}`,
  "an array in a Markdown fence": `\`\`\`json\n${pretty(rows)}\n\`\`\`\n`,
  "a data list": pretty({ version: { data: [{}] }, data: rows, after: ["]"] }),
  "a data list in a Markdown fence": `\`\`\`\n${pretty({ data: rows })}\n\`\`\``,
  "a data list on one line": JSON.stringify({ data: rows }),
  "pretty objects": rows.map(pretty).join("\n"),
  "objects with nothing between them": rows.map((row) => JSON.stringify(row)).join(""),
  "lines that end in commas": rows.map((row) => `${JSON.stringify(row)},\n`).join(""),
  CSV: table(","),
  "CSV with CRLF": table(",", "\r\n"),
  "CSV with semicolons": table(";"),
  "CSV with a stated separator": `sep=;\n${table(";")}`,
  "CSV under a title": `Export, March 2024\nBy:,me,\n,,\n${table(",")}`,
  "CSV with empty rows and columns": table(",", ",,\n,,,,\n\n"),
  TSV: table("\t"),
};
const savings = {
  "as UTF-8": (text) => Buffer.from(text),
  "with a BOM": (text) => Buffer.from(`\ufeff${text}`),
  "with no last newline": (text) => Buffer.from(text.trimEnd()),
  "after blank lines": (text) => Buffer.from(text.startsWith("sep=") ? text : `\n\n${text}\n \n`),
  "as UTF-16 from PowerShell": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "as big-endian UTF-16 with no BOM": (text) => Buffer.from(text, "utf16le").swap16(),
  "as Windows-1252": windows1252,
  "in gzip": (text) => gzipSync(text),
};

describe.each(Object.entries(forms))("%s", (_form, text) => {
  test.each(Object.entries(savings))("gives its rows %s, under any name and through a pipe", async (_saving, save) => {
    for (const reading of [await readFile("data.bin", save(text)), await readAll(piped(save(text), 7))]) {
      expect(reading.problems).toEqual([]);
      expect(reading.values).toEqual(rows);
    }
  });
});

test("a guessed encoding and a skipped title are said", async () => {
  const { dataset } = await readFile("a.csv", windows1252(`Title\n${table(",")}`));
  expect(dataset.warnings.map(({ code }) => code)).toEqual(["guessed-encoding", "title-skipped"]);
});

describe("JSONL", () => {
  test("a broken line is one problem with its line and cause, wherever it stands", async () => {
    for (const broken of ['{"a": "cut', "{'a': 1}", "# a note", '{"a": 1,}', "{", '{"a": [']) {
      for (const place of [0, 1, 3]) {
        const lines = rows.map((row) => JSON.stringify(row)).toSpliced(place, 0, broken);
        const { values, problems } = await readFile("a.jsonl", lines.join("\r\n"));
        expect(values, `${broken} at ${place}`).toEqual(rows);
        expect(problems).toMatchObject([{ code: "invalid-json", line: place + 1 }]);
      }
    }
  });

  test("NaN, whole floats and big integers keep Python's view", async () => {
    const line = '{"a":NaN,"b":1.0,"c":12345678901234567890}';
    expect((await readFile("a.jsonl", `${line}\n`)).texts).toEqual([line]);
  });

  test("rows that are lists, and rows that hold a data list, stay rows", async () => {
    for (const values of [
      [[{ a: 1 }], [{ a: 2 }]],
      [{ data: [{ a: 1 }] }, { data: [{ a: 2 }] }],
      [{ text: "a", data: [{}] }],
    ]) {
      expect((await readFile("a.json", jsonl(values))).values).toEqual(values);
    }
    const long = [{ data: [{ a: "x".repeat(3e5) }] }, { data: [] }];
    expect((await readFile("a.json", jsonl(long))).values).toEqual(long);
  });

  test("bytes of another code page are never guessed at", async () => {
    const cyrillic = Buffer.from('{"text":"\xcf\xf0\xe8\xe2\xe5\xf2"}\n{"text":"a"}\n', "latin1");
    const { values, problems } = await readFile("a.jsonl", cyrillic);
    expect(values).toEqual([{ text: "a" }]);
    expect(problems).toMatchObject([{ code: "invalid-encoding", line: 1 }]);
  });

  test("a file, a pipe and an archive are cut alike, around a row of several chunks too, and an append moves no cut", async () => {
    const values = Array.from({ length: 3000 }, (_, index) => ({
      text: "é".repeat(index === 1200 ? 2.3e6 : index % 999),
    }));
    const path = scratchFile("a.jsonl", jsonl(values));
    const file = await readAll(path);
    const counts = ({ chunks }) => chunks.map(({ numRows }) => numRows).filter(Boolean);
    expect(file.texts.join("\n") === jsonl(values).trimEnd()).toBe(true);
    expect(file.places.at(-1)).toEqual({ row: 3000, line: 3000 });
    expect(counts(file).length).toBeGreaterThan(2);
    expect(counts(await readAll(piped(jsonl(values), 99_991)))).toEqual(counts(file));
    expect(counts(await readAll(piped(gzipSync(jsonl(values), { level: 1 }))))).toEqual(counts(file));
    appendFileSync(path, '{"text":"more"}\n');
    expect(Buffer.compare((await readAll(path)).chunks[0].bytes, file.chunks[0].bytes)).toBe(0);
  });

  test("a sample does not use up a pipe", async () => {
    const values = Array.from({ length: 20_000 }, (_, id) => ({ id }));
    const bytes = piped(jsonl(values), 999).stream();
    const dataset = await openDataset([{ name: "pipe", stream: () => bytes }]);
    expect((await dataset.sample()).map(({ value }) => value)).toEqual(values.slice(0, 100));
    const pieces = [];
    for await (const chunk of dataset.chunks()) pieces.push(chunk.lines);
    expect(Buffer.concat(pieces).toString()).toBe(jsonl(values));
  });

  test.each(["", '[{"a":"'])("a row without end is refused at the limit: %s", async (start) => {
    const piece = Buffer.alloc(1 << 20, "x");
    let numGiven = 0;
    async function* stream() {
      for (yield Buffer.from(start); ; numGiven++) yield piece;
    }
    expect(await refusal(readAll({ name: "pipe", stream }))).toMatchObject({ code: "row-too-large" });
    expect(numGiven).toBeLessThan(140);
  });
});

describe("JSON", () => {
  test("any values read back, however the bytes are cut", async () => {
    const text = fc.string({ unit: fc.constantFrom(...'"\\[]{},a\n é😊') });
    const row = fc.record({ text, list: fc.array(fc.record({ text }), { maxLength: 3 }) });
    await fc.assert(
      fc.asyncProperty(fc.array(row, { minLength: 1 }), fc.integer({ min: 1, max: 9 }), async (values, pieceSize) => {
        expect((await readAll(piped(pretty(values), pieceSize))).texts).toEqual(
          values.map((value) => JSON.stringify(value)),
        );
      }),
    );
  });

  test("lines are right in every chunk", async () => {
    const values = Array.from({ length: 5000 }, () => ({ text: "x".repeat(1000) }));
    const { places, chunks } = await readFile("a.json", pretty(values));
    expect(chunks).toHaveLength(3);
    expect(places).toEqual(values.map((_, index) => ({ row: index + 1, line: 2 + 3 * index })));
  });

  test("a fault inside a row costs only that row", async () => {
    const { values, problems } = await readFile("a.json", pretty(rows).replace('"id": 2,', '"id": 2'));
    expect(values).toEqual([rows[0], rows[2]]);
    expect(problems).toMatchObject([{ line: 7, message: expect.stringContaining("of its line 3") }]);
  });

  test("a document that is cut off anywhere is an error, never a short count", async () => {
    for (const text of [pretty(rows), pretty({ data: rows })]) {
      for (let length = 30; length < text.length; length += 3) {
        expect((await refusal(readAll(piped(text.slice(0, length))))).message).toContain("cut off");
      }
    }
  });

  test("a list of strings is a text column", async () => {
    expect((await readFile("a.json", '["a", "b"]')).values).toEqual([{ text: "a" }, { text: "b" }]);
  });
});

describe("CSV", () => {
  test("cells are what csv-parse finds, however the bytes are cut", async () => {
    const cell = fc.string({ unit: fc.constantFrom(...'",;\n aé') }).map((text) => `${text}z`);
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(cell, cell), { minLength: 1 }),
        fc.integer({ min: 1, max: 9 }),
        async (cells, pieceSize) => {
          const text = `left,right\r\n${cells.map((row) => row.map(quoted).join()).join("\r\n")}`;
          expect((await readAll(piped(text, pieceSize, "a.csv"))).values).toEqual(parse(text, { columns: true }));
        },
      ),
    );
  });

  test.each(["chat-literals.csv", "chat-numpy.csv"])("the lists that pandas wrote in %s are read", async (name) => {
    expect((await readAll(golden(name))).values).toEqual(readJsonl(golden("chat.jsonl")));
  });

  test("rows that do not fit the header are reported with their lines", async () => {
    const text =
      'id,prompt,completion\n1,"a\nb",c\n2,a,b,c\n3,a\nTotal,,\nid,prompt,completion\n4,5" nail,"Hi" she said\n,,kg\n';
    const { values, problems } = await readFile("a.csv", text.replace("Total,,", "Total,, ,9"));
    expect(values.slice(0, 2)).toEqual([
      { id: 1, prompt: "a\nb", completion: "c" },
      { id: 4, prompt: '5" nail', completion: '"Hi" she said' },
    ]);
    expect(problems.map(({ line }) => line)).toEqual([4, 5, 6]);
  });

  test("a row of totals or units is no example, and numbers are read only where they are clear", async () => {
    const { texts, problems } = await readFile("a.csv", "id;text;score\n;;kg\n007;a;1,5\n2;b;1,234\n3;c;\nTotal;;9\n");
    expect(texts).toEqual([
      '{"id":"007","text":"a","score":1.5}',
      '{"id":2,"text":"b","score":"1,234"}',
      '{"id":3,"text":"c","score":null}',
    ]);
    expect(problems.map(({ line }) => line)).toEqual([2, 6]);
  });

  test("a quote that is never closed is an error that names its line", async () => {
    expect(await refusal(readFile("a.csv", 'prompt,completion\na,b\nc,"d\ne,f\n'))).toMatchObject({ at: { line: 3 } });
  });

  test("one column, pandas' index, repeated names, typed spaces and old Mac line ends are read", async () => {
    const valuesOf = async (text) => (await readFile("a.csv", text)).values;
    expect(await valuesOf('text\n"a, b"\nc; d\n')).toEqual([{ text: "a, b" }, { text: "c; d" }]);
    expect(await valuesOf(",text,text\n0,a,b\n")).toEqual([{ "Unnamed: 0": "0", text: "a", "text.1": "b" }]);
    expect(await valuesOf('q, a\nx, "y, z"\n')).toEqual([{ q: "x", a: "y, z" }]);
    expect(await valuesOf("q,a\rx,y\rz,w\r")).toHaveLength(2);
  });

  test("a row that spells column names is not taken for the header", async () => {
    const { values } = await readFile("a.csv", "word,kind\ntext,noun\nanswer,output\nrun,verb\n");
    expect(values.map(({ word }) => word)).toEqual(["text", "answer", "run"]);
  });
});

test.each([
  "Hello, world\nGood morning, all\nWell, then\n",
  "[Chapter 1]\nIt began.\n",
  '["Quoted"] he wrote.\nAnd more.\n',
  "# Title\nSome text, and more.\n",
  "{braces} open it\n  and this is indented \n",
  "Notes\nThe answer, text\nOne more line.\n",
  "PAR1 is a receptor.\nIt has \ufeff inside.\n",
])("prose is one row a line: %j", async (text) => {
  const { values, dataset } = await readFile("a.txt", text);
  expect(dataset.format).toBe("text");
  expect(values).toEqual(
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => ({ text: line })),
  );
});

test.each([
  ["", "empty-file", "empty"],
  ["\ufeff \r\n", "empty-file", "empty"],
  [gzipSync(""), "empty-file", "empty"],
  ["version https://git-lfs.github.com/spec/v1\noid sha256:1\n", "lfs-pointer", "Git LFS"],
  ["\n<!DOCTYPE html><html>", "web-page", "web page"],
  [Buffer.from("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "latin1"), "binary-file", "Excel"],
  ["PK\x03\x04\x14\0data.jsonl", "damaged-file", "zip"],
  [Buffer.from(Array.from({ length: 999 }, (_, index) => (index * 151 + 77) % 256)), "binary-file", "binary"],
  [Buffer.from("\xff\xfe\0\0{\0\0\0}\0\0\0", "latin1"), "binary-file", "UTF-32"],
])("what holds no rows is named: %#", async (content, code, words) => {
  expect(await refusal(readFile("a.jsonl", content))).toMatchObject({ code, message: expect.stringContaining(words) });
});

describe.each([
  ["gzip", gzipSync(readFileSync(golden("chat.jsonl")))],
  ["zstd", readFileSync(golden("chat.jsonl.zst"))],
  ["xz", readFileSync(golden("chat.jsonl.xz"))],
  ["bzip2", readFileSync(golden("chat.jsonl.bz2"))],
])("%s", (_name, archive) => {
  const chat = readJsonl(golden("chat.jsonl"));
  test("archives that were joined are all read", async () => {
    expect((await readAll(piped(Buffer.concat([archive, archive]), 5))).values).toEqual([...chat, ...chat]);
  });

  test("an archive that is cut off anywhere is an error, never a short count", async () => {
    const two = Buffer.concat([archive, archive]);
    for (let length = 10; length < two.length; length++) {
      // zlib takes one byte after an archive for padding.
      if (length === archive.length || length === archive.length + 1) continue;
      expect((await refusal(readAll(piped(two.subarray(0, length))))).code, `${length}`).toBe("damaged-file");
    }
  });
});

test("the sizes of an archive's chunks do not depend on how its bytes arrive", async () => {
  const archive = gzipSync(jsonl(Array.from({ length: 3e4 }, (_, id) => ({ id, text: "x".repeat(200) }))), {
    level: 0,
  });
  const sizes = async (pieceSize) =>
    (await readAll({ ...piped(archive, pieceSize), sizeInBytes: archive.length })).chunks.map(
      ({ sizeInBytes }) => sizeInBytes,
    );
  const whole = await sizes(1e9);
  expect(await sizes(30_011)).toEqual(whole);
  expect(whole.reduce((sum, size) => sum + size)).toBe(archive.length);
});

test("padding after a gzip archive is ignored", async () => {
  expect((await readAll(piped(Buffer.concat([gzipSync(jsonl(rows)), Buffer.alloc(900)]), 100))).values).toEqual(rows);
});

test("the matches of a glob may differ in format and encoding, and each has its own lines", async () => {
  const folder = dirname(scratchFile("1.jsonl", jsonl(rows)));
  scratchFile("2.jsonl", "", folder);
  scratchFile("3.csv", windows1252(table(";")), folder);
  const { values, places, dataset } = await readAll(`${folder}/*`);
  expect(values).toEqual([...rows, ...rows]);
  expect(places[3]).toEqual({ row: 4, line: 2 });
  expect(dataset.warnings).toMatchObject([{ code: "guessed-encoding" }]);
});
