import { describe, expect, test } from "vitest";
import { jsonl, scratchFile, scratchFolder } from "../../support/files";
import { assistant, build, dataFile, failureOf, pair, serve, summary, user, webgpt } from "./support";

const original = ({ question, answer_0, answer_1, score_0, score_1 }) => [
  { question, quotes: [], answer: answer_0, score: score_0 },
  { question, quotes: [], answer: answer_1, score: score_1 },
];

describe("WebGPT", () => {
  const rows = [
    webgpt("q2", "a", "b", 0.5),
    webgpt("q1", "c", "d", -1),
    webgpt("q2", "e", "f", 0),
    webgpt("q2", "g", "h", -0.5),
  ];
  const grouped = [
    {
      prompt: "q2",
      pairs: [
        ["a", "b"],
        ["h", "g"],
      ],
    },
    { prompt: "q1", pairs: [["d", "c"]] },
  ];

  test.each([
    ["the Hub's", rows],
    ["OpenAI's", rows.map(original)],
  ])("%s form is grouped by prompt, without ties", async (_, data) => {
    const { report, lines } = await build(data, { format: "grouped" });
    expect(lines).toEqual(grouped);
    expect(report).toMatchObject({ source: "webgpt", num_prompts: 2, num_pairs: 3, dropped: { tie: 1 } });
    expect(report.margins).toEqual([
      { from: 1, to: 1, count: 2 },
      { from: 2, to: 2, count: 1 },
    ]);
  });

  test("the second answer wins a tie that is kept, and -0.0 is a tie", async () => {
    const data = dataFile(jsonl([webgpt("q", "a", "b", 0)]).replace('"score_1":0', '"score_1":-0.0'));
    expect((await build(data, { ties: "keep" })).triples).toEqual([["q", "b", "a"]]);
    expect(await failureOf(data)).toMatchObject({ code: "no-pairs", message: "No pair is left. Dropped: 1 tie." });
  });

  test("bad rows are reported with their place, and stop the build only when it is strict", async () => {
    const data = dataFile(
      `${jsonl([rows[0], { ...rows[1], score_1: null }, webgpt(null, "a", "b", 1)])}{"question":\n`,
    );
    const { report } = await build(data);
    expect(report.dropped).toEqual({ unreadable: 2, "no-context": 1 });
    expect(report.problems.map(({ at }) => [at.line, at.path])).toEqual([
      [2, "score_1"],
      [3, "question.full_text"],
      [4, undefined],
    ]);
    expect(await failureOf(data, { strict: true })).toMatchObject({ at: { file: data, line: 2 } });
  });

  test("the set is fetched by its name, once", async () => {
    const urls = [];
    const mirror = await serve(({ url }, response) => {
      urls.push(url);
      response.end(jsonl(rows.map(original)));
    });
    expect((await build("webgpt", { mirror, format: "grouped" })).lines).toEqual(grouped);
    expect(new Set(urls.splice(0))).toEqual(new Set(["/webgpt-answer-viewer/comparisons.jsonl"]));
    expect((await build("webgpt", { mirror, format: "grouped" })).lines).toEqual(grouped);
    expect(urls).toEqual([]);
  });
});

describe("summaries", () => {
  test("the context is the article, else the post, and never that of the row before", async () => {
    const rows = [
      summary({ article: "A", post: "P" }, [" a", " b"]),
      summary({ article: null, post: "P" }, [" a", " b"], { choice: 1 }),
      summary({ id: "x" }, [" c", " d"]),
    ];
    const { report, triples } = await build(rows);
    expect(triples).toEqual([
      ["A TLDR;", " a", " b"],
      ["P TLDR;", " b", " a"],
    ]);
    expect(report.problems).toMatchObject([{ code: "no-context", at: { line: 3 } }]);
    expect((await build(rows, { promptSuffix: "\nTL;DR:" })).triples[0][0]).toBe("A\nTL;DR:");
  });

  test("a confidence below the threshold drops a row, and none at all keeps it", async () => {
    const extras = [{ confidence: 4 }, { confidence: 5 }, { confidence: null }, {}, undefined];
    const { report, triples } = await build(
      extras.map((extra, n) => summary({ post: `${n}` }, ["a", "b"], { extra })),
      { confThreshold: 5 },
    );
    expect(triples.map(([prompt]) => prompt[0])).toEqual(["1", "2", "3", "4"]);
    expect(report.dropped).toEqual({ "low-confidence": 1 });
  });

  test("a split keeps its own rows, and one with none names those that have some", async () => {
    const rows = ["train", "valid1", "valid2", "valid2"].map((split, n) =>
      summary({ post: `${n}` }, ["a", "b"], { split }),
    );
    expect((await build(rows)).report).toMatchObject({ num_pairs: 1, dropped: { "other-split": 3 } });
    expect((await build(rows, { split: "valid2" })).report.num_pairs).toBe(2);
    expect((await failureOf(rows, { split: "test" })).fix).toContain("train (1), valid1 (1), valid2 (2)");
  });

  test("three pairs of a prompt are drawn, by the seed and without replacement", async () => {
    const rows = Array.from({ length: 10 }, (_, n) => summary({ post: "P" }, [`a${n}`, `b${n}`]));
    const drawn = async (options) => (await build(rows, options)).lines.map(({ chosen }) => chosen);
    const first = await drawn({ seed: 1 });
    expect(new Set(first).size).toBe(3);
    expect(await drawn({ seed: 1 })).toEqual(first);
    expect(await drawn({ seed: 2 })).not.toEqual(first);
    expect(await drawn({ maxComparisons: 0 })).toHaveLength(10);
  });

  test("every pair of a prompt is about as likely to be drawn", async () => {
    const rows = Array.from({ length: 4000 }, (_, n) => summary({ post: `P${n >> 2}` }, [`${n % 4}`, "b"]));
    const { lines } = await build(rows, { maxComparisons: 1 });
    for (const place of "0123")
      expect(lines.filter(({ chosen }) => chosen === place).length / 1000).toBeCloseTo(0.25, 1);
  });

  test("all 23 files are fetched by the set's name", async () => {
    const mirror = await serve(({ url }, response) =>
      response.end(
        jsonl([summary({ post: url }, ["a", "b"]), summary({ post: url }, ["a", "b"], { split: "valid1" })]),
      ),
    );
    const { lines } = await build("summarize-from-feedback", { mirror, split: "valid1" });
    expect(lines).toHaveLength(23);
    expect(lines[0].prompt).toBe("/summarize-from-feedback/dataset/comparisons/batch3.json TLDR;");
  });

  test.each([
    ["batch3.json", "edit_b2_eval_test.json"],
    ["train.jsonl", "validation.jsonl"],
    ["a.jsonl", "b.jsonl"],
  ])("a folder of %s and %s gives both train and valid1", async (first, second) => {
    const folder = scratchFolder();
    scratchFile(first, jsonl([summary({ post: "T" }, ["a", "b"])]), folder);
    scratchFile(second, jsonl([summary({ post: "V" }, ["a", "b"], { split: "valid1" })]), folder);
    expect((await build(folder)).triples).toEqual([["T TLDR;", "a", "b"]]);
    expect((await build(folder, { split: "valid1" })).triples).toEqual([["V TLDR;", "a", "b"]]);
  });
});

test("an OASST tree gives the ranked replies to each of its turns, with the thread as prompt", async () => {
  const reply = (text, rank, more = {}) => ({ role: "assistant", text, rank, replies: [], ...more });
  const ask = (text, replies) => ({ role: "prompter", text, replies });
  const followUps = [
    { ...ask("more?", [reply("x", 0), reply("y", 1), reply("spam", 2, { deleted: true })]), rank: 0 },
    { ...ask("eh?", []), rank: 1 },
  ];
  const trees = [
    ask("q", [reply("b", 1), reply("a", 0, { replies: followUps }), reply("unranked", null)]),
    ask("alone", [reply("a", 0)]),
  ];
  const { report, triples } = await build(trees.map((prompt) => ({ message_tree_id: "t", prompt })));
  expect(triples).toEqual([
    [[user("q")], [assistant("a")], [assistant("b")]],
    [[user("q"), assistant("a"), user("more?")], [assistant("x")], [assistant("y")]],
  ]);
  expect(report).toMatchObject({ dropped: { "no-comparison": 1, deleted: 2 }, dropped_rows: { "no-comparison": 1 } });
});

test.each([
  ["lists that repeat the prompt", pair("q", [user("q"), assistant("a")], [user("q"), assistant("b")])],
  ["an implicit prompt", { chosen: [user("q"), assistant("a")], rejected: [user("q"), assistant("b")] }],
  [
    "OpenAI's form",
    { input: { messages: [user("q")] }, preferred_output: [assistant("a")], non_preferred_output: [assistant("b")] },
  ],
  [
    "ShareGPT",
    {
      conversations: [{ from: "human", value: "q" }],
      chosen: { from: "gpt", value: "a" },
      rejected: { from: "gpt", value: "b" },
    },
  ],
  ["transcripts", { chosen: "\n\nHuman: q\n\nAssistant: a", rejected: "\n\nHuman: q\n\nAssistant: b" }],
  ["the grouped form", { prompt: [user("q")], pairs: [[[assistant("a")], [assistant("b")]]] }],
])("a preference row with %s has its prompt once", async (_, row) => {
  expect((await build([row])).lines).toEqual([pair([user("q")], [assistant("a")], [assistant("b")])]);
});

test("unpaired rows are paired where a prompt has a good and a bad answer, and never read as plain chat", async () => {
  const row = (prompt, answer, label) => ({ messages: [user(prompt), assistant(answer)], label });
  const { report, triples } = await build(
    [row("q", "bad", false), row("other", "good", true), row("q", "good", true)],
    { form: "standard" },
  );
  expect(triples).toEqual([["q", "good", "bad"]]);
  expect(report).toMatchObject({ source: "unpaired", num_rows_used: 2, dropped_rows: { "no-comparison": 1 } });
});

describe("scored answers", () => {
  const answersOf = async (rows, options) =>
    (await build(rows, options)).lines.map(({ chosen, rejected }) => chosen + rejected);

  test.each([
    [{ pairing: "all" }, ["ab", "ac", "bc"]],
    [{ pairing: "adjacent" }, ["ab", "bc"]],
    [{ pairing: "best-worst" }, ["ac"]],
    [{ minMargin: 0.2 }, ["ac", "bc"]],
  ])("%o chooses the pairs, in one row or in several", async (options, expected) => {
    const [answers, scores] = [
      ["c", "a", "b"],
      [0.1, 0.4, 0.3],
    ];
    expect(await answersOf([{ prompt: "q", answers, scores }], options)).toEqual(expected);
    expect(
      await answersOf(
        answers.map((response, n) => ({ prompt: "q", response, score: scores[n] })),
        options,
      ),
    ).toEqual(expected);
  });

  test.each([
    [
      {
        instruction: "q",
        completions: [
          { response: "b", overall_score: 1 },
          { response: "a", overall_score: 2 },
        ],
      },
      undefined,
    ],
    [
      {
        prompt: "q",
        answers: [
          { answer: "b", rank: 2 },
          { answer: "a", rank: 1 },
        ],
      },
      undefined,
    ],
    [
      { t: "q", x: "b", y: "a", sx: "1", sy: "2" },
      { prompt: "t", answers: "x,y", scores: "sx,sy" },
    ],
    [
      {
        t: { u: "q" },
        all: [
          { v: "b", n: { r: 1 } },
          { v: "a", n: { r: 0 } },
        ],
      },
      { prompt: "t.u", answers: "all[].v", ranks: "all[].n.r" },
    ],
    [
      { prompt: "q", x: "b", y: "a", better: 1 },
      { answers: "x,y", choice: "better" },
    ],
  ])("%j is read", async (row, map) => {
    expect((await build([row], { map })).triples).toEqual([["q", "a", "b"]]);
  });

  test("an answer with no score does not take its neighbour's", async () => {
    const row = (first) => ({ prompt: "q", answers: [first, { answer: "b", score: 1 }] });
    const { report } = await build([row({ answer: "a", score: 2 }), row({ answer: "c" })]);
    expect(report.problems).toMatchObject([{ at: { line: 2, path: "answers[0].score" } }]);
  });

  test("a column that is not there is named, with those that are", async () => {
    const problem = await failureOf([{ t: "q", x: [], s: [] }], { map: { prompt: "t", answers: "y", scores: "s" } });
    expect(problem.message).toBe('There is no column "y". The columns are: t, x, s.');
  });
});

test.each([
  [{ messages: [user("q"), assistant("a")] }, "a server or a file of generations"],
  [{ left: "a", right: "b" }, "answers=B,C"],
  [{ text: "a" }, "answers=B,C"],
])("%j holds no comparison, and the error says what to do", async (row, fix) => {
  expect((await failureOf([row])).fix).toContain(fix);
});
