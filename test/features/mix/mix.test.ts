import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { mixJob } from "../../../src/contracts/mix";
import { tokenizeJob } from "../../../src/contracts/prepare";
import { statsJob } from "../../../src/contracts/stats";
import { TableWriter } from "../../../src/core/datasets/write";
import { randomOf } from "../../../src/features/mix/random";
import { Shuffler } from "../../../src/features/mix/shuffle";
import { Bytes } from "../../../src/json/value";
import { readAll } from "../../core/datasets/support";
import { chatRows } from "../../support/chat";
import { cli, cliJson } from "../../support/cli";
import { jsonl, packagedTokenizer, readJsonl, scratchFile, scratchFolder } from "../../support/files";
import { runJobHere } from "../../support/job";

const words = (seed, count) => {
  const random = randomOf(seed, 0);
  return Array.from({ length: count }, () => `w${random(5000)}`).join(" ");
};
const chat = (question, answer, more = {}) => ({
  messages: [
    { role: "user", content: question },
    { role: "assistant", content: answer },
  ],
  ...more,
});
const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const file = (name, rows) => scratchFile(name, jsonl(rows));
const sources = () => [
  file(
    "long.jsonl",
    many(60, (n) => chat(words(n, 30), "yes", { id: `a${n}`, score: n })),
  ),
  file(
    "alpaca.jsonl",
    many(40, (n) => ({ id: `b${n}`, instruction: `Say ${n}`, input: "", output: words(100 + n, 1 + (n % 9)) })),
  ),
  scratchFile(
    "pairs.csv",
    `id,prompt,completion\n${many(10, (n) => `c${n},Add ${n},${words(200 + n, 4)}\n`).join("")}`,
  ),
];
const mix = async (options, name = "mix.jsonl") => {
  const { result, warnings } = await runJobHere(mixJob, { out: join(scratchFolder(), name), ...options });
  return { ...result, warnings };
};
const refusal = (running) =>
  running.then(
    () => undefined,
    ({ problem }) => problem,
  );
const questionsIn = (path) => readJsonl(path).map(({ messages }) => messages[0].content);

test.each([
  ["tokens", 3000, "total_tokens", 120],
  ["trained-tokens", 800, "total_trained_tokens", 30],
  ["rows", 81, "num_rows", 1],
])(
  "by %s, each source gives its share to within a row, and the output has the report's totals",
  async (by, budget, key, row) => {
    const result = await mix({ data: sources(), by, budget, weight: [2, 1, 1], maxRepeats: 5 });
    const { groups } = (await runJobHere(statsJob, { data: result.path, groupBy: "mix_source", cache: false })).result;
    for (const [index, source] of result.sources.entries()) {
      const { name, num_rows, total_tokens, total_trained_tokens } = source;
      expect(groups).toContainEqual({ value: name, num_instances: num_rows, total_tokens, total_trained_tokens });
      expect(Math.abs(source[key] - budget * [0.5, 0.25, 0.25][index])).toBeLessThan(row);
      expect(source.num_used + source.num_dropped + source.num_not_drawn).toBe([60, 40, 10][index]);
    }
    expect(result[key]).toBeLessThanOrEqual(budget);
    const rows = readJsonl(result.path);
    const times = many(10, (n) => rows.filter(({ id }) => id === `c${n}`).length);
    expect(Math.max(...times)).toBeGreaterThan(1);
    expect(Math.max(...times) - Math.min(...times)).toBeLessThanOrEqual(1);
    expect(new Set(rows.map((row) => Object.keys(row).join()))).toEqual(new Set(["messages,id,mix_source"]));
    expect(result.warnings).toMatchObject([{ code: "columns-left-out", message: expect.stringContaining("score") }]);
  },
);

test("rows are filtered, repaired and dropped in that order, and the first source wins", async () => {
  const question = words(1, 20);
  const first = file("a.jsonl", [
    chat("Café?", "Oui", { score: 5 }),
    chat("low", "x", { score: 1 }),
    chat(question, "4", { score: 5 }),
  ]);
  const second = scratchFile(
    "b.jsonl",
    `${jsonl([
      { q: "CafÃ©?", a: "Oui" },
      { q: "low", a: "x" },
      { q: "DÃ©jÃ\u00a0?", a: "y" },
    ])}{"broken\n`,
  );
  const data = [
    { data: first, where: "row.score > 2" },
    { data: second, map: { user: "q", assistant: "a" }, name: "B | <b>" },
  ];
  expect((await mix({ data })).sources.map(({ dropped }) => dropped)).toEqual([{ where: 1 }, { "invalid-json": 1 }]);
  const result = await mix({
    data,
    fix: ["mojibake"],
    drop: ["duplicate"],
    against: [file("test.jsonl", [{ question }])],
  });
  expect(questionsIn(result.path).sort()).toEqual(["Café?", "Déjà?", "low"]);
  expect(readJsonl(result.dropped_out).map(({ file, line, reason }) => [file, line, reason])).toEqual([
    [first, 2, "where"],
    [first, 3, "overlap"],
    [second, 1, "duplicate"],
    [second, 4, "invalid-json"],
  ]);
  expect(result.fixed).toEqual({ mojibake: 1 });
  expect(readJsonl(result.fixed_out)).toMatchObject([{ file: second, line: 3, after: "Déjà?" }]);
  expect(readFileSync(result.card, "utf8")).toContain("| B \\| \\<b\\> | ");
  expect(readFileSync(result.card, "utf8") + readFileSync(result.manifest, "utf8")).not.toContain(dirname(first));
});

test("related rows never stand on both sides, and another source moves no row across", async () => {
  const families = (first, tag) =>
    many(60, (index) => {
      const [n, answer] = [first + index, words(first + index, 80)];
      const own = [chat(`${tag}${n} near`, `${answer} end`), chat(`${tag}${n} nearer`, answer)];
      return [chat(`q${n}`, answer), chat(`q${n}`, answer), chat(`q${n}`, words(n + 1e6, 9)), ...own];
    }).flat();
  const [a, b] = [file("a.jsonl", families(0, "a")), file("b.jsonl", families(30, "b").toReversed())];
  const sidesOf = async (data, seed) => {
    const result = await mix({ data, validation: 0.3, seed });
    const [train, validation] = [result.path, result.validation.path].map(readJsonl);
    const familiesIn = (rows) => new Set(rows.map(({ messages }) => /\d+/.exec(messages[0].content)[0]));
    expect([...familiesIn(validation)].filter((family) => familiesIn(train).has(family))).toEqual([]);
    expect(validation.length / (train.length + validation.length)).toBeGreaterThan(0.1);
    const ofA = (rows) =>
      rows
        .filter((row) => row.mix_source === "a.jsonl")
        .map((row) => JSON.stringify(row))
        .sort();
    return { sides: [train, validation].map(ofA), dropped: result.sources.map(({ dropped }) => Object.keys(dropped)) };
  };
  for (const seed of [0, 1]) {
    const alone = await sidesOf([a], seed);
    expect(alone.dropped).toEqual([[]]);
    expect(await sidesOf([a, b], seed)).toEqual({ sides: alone.sides, dropped: [[], ["leak"]] });
    const { sides } = await sidesOf([b, a], seed);
    for (const side of [0, 1]) expect(sides[side].filter((row) => !alone.sides[side].includes(row))).toEqual([]);
  }
});

test("a tokenized mix holds what tokenize makes of the same mix, and packing keeps each sequence's source", async () => {
  const options = { data: sources(), maxLength: 128, validation: 0.2 };
  const text = await mix(options);
  const { path } = (
    await runJobHere(tokenizeJob, { data: text.path, maxLength: 128, out: join(scratchFolder(), "t.jsonl") })
  ).result;
  const expected = readJsonl(path).map((row, index) => ({
    ...row,
    mix_source: readJsonl(text.path)[index].mix_source,
  }));
  expect(readJsonl((await mix({ ...options, tokenize: true })).path)).toEqual(expected);
  const packed = await mix({ ...options, pack: true }, "packed");
  const { values } = await readAll(packed.path);
  expect(values).toHaveLength(packed.num_packed_rows);
  for (const { name, total_tokens } of text.sources) {
    const lengths = values.flatMap((row) => row.seq_lengths.filter((_, index) => row.mix_source[index] === name));
    expect(lengths.reduce((sum, length) => sum + length)).toBe(total_tokens);
  }
});

test("Parquet, gzip and a folder hold the rows of JSONL, and bytes stay bytes", async () => {
  const options = { data: sources(), validation: 0.2, keepColumns: ["score"] };
  const expected = readJsonl((await mix(options)).path);
  for (const name of ["mix.parquet", "mix.jsonl.gz", "folder"]) {
    const { card, path } = await mix(options, name);
    expect((await readAll(name === "folder" ? dirname(card) : path)).values).toEqual(expected);
  }
  const [table, image] = [join(scratchFolder(), "a.parquet"), new Bytes(Buffer.from([0x89, 0xff, 0]))];
  const types = { prompt: "string", completion: "string", image: "bytes" };
  const writer = await TableWriter.open(
    table,
    "parquet",
    Object.entries(types).map(([name, type]) => ({ name, type })),
  );
  await writer.write([["What is it?"], ["A cat"], [image]]);
  await writer.close();
  expect((await readAll((await mix({ data: [table] }, "b.parquet")).path)).values[0].image).toEqual(image);
  expect(readJsonl((await mix({ data: [table] })).path)[0].image).toBe("if8A");
});

test("pairs of different shapes go together, and count both sides", async () => {
  const [question, answer] = chat("Hi", "Hello").messages;
  const data = [
    file("a.jsonl", [{ prompt: "Q", chosen: "good", rejected: "bad" }]),
    file("b.jsonl", [{ chosen: [question, answer], rejected: [question, { ...answer, content: "No" }] }]),
  ];
  const { path, total_tokens } = await mix({ data });
  expect(readJsonl(path)).toContainEqual({
    prompt: [question],
    chosen: [answer],
    rejected: [{ ...answer, content: "No" }],
    mix_source: "b.jsonl",
  });
  expect((await runJobHere(statsJob, { data: path, cache: false })).result.total_tokens).toBe(total_tokens);
});

test("a row that the template takes only when mended is written mended", async () => {
  const template = scratchFile(
    "t.jinja",
    "{% for m in messages %}{{ m.role + ':' + m.content + eos_token }}{% endfor %}{{ 'assistant:' if add_generation_prompt }}",
  );
  const result = await mix({
    data: [
      file("a.jsonl", [
        chat("Hi", [{ type: "text", text: "A" }]),
        { messages: [{ role: "user", content: "Hi" }, { role: "assistant" }] },
      ]),
    ],
    template,
  });
  expect(
    readJsonl(result.path)
      .map(({ messages }) => messages[1].content)
      .sort(),
  ).toEqual(["", "A"]);
  expect(result.problem_counts["row-mended"]).toBe(2);
});

test.each([
  [{ budget: 100, by: "rows", weight: [1, 1, 2] }, "budget-unmet", "pairs.csv must give 50 and can give 10"],
  [{ weight: [1, 1] }, "bad-option", "2 weights for 3 sources"],
  [{ where: "row.score > 1" }, "bad-filter", "row.score"],
  [{ where: "tokens > 9999" }, "no-match", "No row"],
  [{ where: "tokens > 60", weight: [1, 1, 1] }, "no-match", "No row"],
  [{ pack: true }, "bad-option", "maximum length"],
  [{ validation: 1e-9 }, "empty-split", "validation"],
  [{ keepColumns: ["scroe"] }, "bad-option", "scroe"],
  [{ map: { user: "nowhere" } }, "bad-map", "nowhere"],
])("%o is refused", async (options, code, words) => {
  expect(await refusal(mix({ data: sources(), ...options }))).toMatchObject({
    code,
    message: expect.stringContaining(words),
  });
});

test("a source that cannot be read, or is of another kind, stops the job by name and nothing is written", async () => {
  const folder = scratchFolder();
  const others = [
    file("dpo.jsonl", [{ prompt: "Q", chosen: "a", rejected: "b" }]),
    file("broken.jsonl", [{ messages: [{ role: "user", content: "a" }, 7] }]),
    join(folder, "missing.jsonl"),
  ];
  for (const other of others) {
    const problem = await refusal(mix({ data: [sources()[0], other], out: join(folder, "mix.jsonl") }));
    expect(problem.at.file).toBe(other);
  }
  expect((await mix({ data: sources(), dryRun: true, out: join(folder, "mix.jsonl") })).num_rows).toBe(110);
  expect(readdirSync(folder)).toEqual([]);
});

test("one seed gives the same bytes with any number of workers, and in parts", async () => {
  const data = [file("a.jsonl", chatRows(4500)), file("b.jsonl", chatRows(300, 4400))];
  const flags = [
    "--weight",
    3,
    1,
    ...data,
    "--max-repeats",
    4,
    "--drop",
    "duplicate",
    "--validation",
    0.05,
    "--seed",
    7,
  ];
  const [one, two, merged, parts] = many(4, scratchFolder);
  await cliJson(["mix", ...flags, "--workers", 1, "--out", join(one, "mix.parquet")]);
  const { stdout } = await cli(["mix", ...flags, "--workers", 2, "--out", join(two, "mix.parquet")]);
  expect(stdout).toMatch(/b\.jsonl +25% /);
  for (const part of [0, 1]) await cliJson(["mix", ...flags, "--shard", `${part}/2`, "--out", join(parts, `${part}`)]);
  await cliJson(["merge", parts, "--out", join(merged, "mix.parquet")]);
  expect(existsSync(join(one, "mix.validation.parquet"))).toBe(true);
  for (const folder of [two, merged])
    for (const name of readdirSync(one))
      expect(readFileSync(join(folder, name)).equals(readFileSync(join(one, name))), name).toBe(true);
});

test("a shuffle through several buckets on disk keeps every row, and leaves no trace of their order", () => {
  const shuffler = new Shuffler(100e6, randomOf(0, 0), { folder: scratchFolder(), memoryInBytes: 1000 });
  const count = 200_000;
  const bytes = Buffer.from(Uint32Array.from({ length: count }, (_, index) => index).buffer);
  for (let at = 0; at < bytes.length; at += 4) shuffler.add(bytes, at, 4);
  const order = new Uint32Array(new Uint8Array(Buffer.concat([...shuffler.shuffled()])).buffer);
  shuffler.close();
  const middle = (count - 1) / 2;
  const correlation = order.reduce((sum, row, place) => sum + (row - middle) * (place - middle), 0) / (count ** 3 / 12);
  expect(Math.abs(correlation)).toBeLessThan(0.01);
  expect(order.sort().every((row, place) => row === place) && order.length).toBe(count);
});

test("an image's relative path still leads to it from the mix", async () => {
  const image = scratchFile("images/cat.png", "");
  const data = scratchFile(
    "a.jsonl",
    jsonl([chat("What is it?", "A cat", { image: "images/cat.png" })]),
    dirname(dirname(image)),
  );
  expect(readJsonl((await mix({ data: [data] })).path)[0].image).toBe(image);
});

test("with a trainer, rows are counted as it would count the mix", async () => {
  const options = { trainer: "trl", tokenizer: packagedTokenizer("qwen3"), maxLength: 40 };
  const { path, total_tokens, total_trained_tokens } = await mix({ data: sources(), ...options });
  const { kept } = (await runJobHere(statsJob, { data: path, cache: false, ...options })).result;
  expect(kept).toMatchObject({ total_tokens, total_trained_tokens });
});
