import { generateKeyPairSync } from "node:crypto";
import { describe, expect, it } from "vitest";
import { FIXABLE_CODES } from "../../../src/contracts/check-codes";
import { stringifyJson } from "../../../src/json/stringify";
import { A, chat, checksWith, findingsOf, S, T, template, U } from "./support";

const as = (role, content) => ({ role, content });
const garble = (text) => Buffer.from(text).toString("latin1");
const call = (given) => A("", { tool_calls: [{ type: "function", function: { name: "f", arguments: given } }] });
const printing = (printed) => ({
  source: template({ turn: `{{ m.content }}{% for c in m.tool_calls %}f{{ ${printed} }}{% endfor %}` }),
});
const exchanges = (count) => Array.from({ length: count }, (_, index) => [U(`q${index}`), A(`a${index}`)]).flat();
const shared = (turns) => ({
  conversations: turns.map(({ role, content }) => ({ from: role === "user" ? "human" : "gpt", value: content })),
});
/** Made here, so that no scanner finds a key in this file. */
const noise = (length) =>
  Array.from({ length }, (_, index) => "aB3dE5gH7jK9mN1pQ"[(index * index + index) % 17]).join("");
const KEY = `ghp_${noise(36)}`;
// With the small tokenizer, the BOS is 1 token and each exchange is 23.
const TWO_EXCHANGES = { maxLength: 47 };

/** For each code: [the row, the row repaired, settings]. */
const REPAIRED = {
  "unknown-role": [
    [
      { id: 7, ...chat(as("Human", "q"), as("gpt", "a")) },
      { id: 7, ...chat(U("q"), A("a")) },
    ],
    [{ messages: JSON.stringify([as("human", "q"), A("a")]) }, chat(U("q"), A("a"))],
    [
      { chosen: [as("human", "q"), as("bot", "a")], rejected: [as("human", "q"), as("bot", "b")] },
      { chosen: [U("q"), A("a")], rejected: [U("q"), A("b")] },
    ],
  ],
  "bad-tool-call": [
    [chat(U("q"), call('{"n": 1}')), chat(U("q"), call({ n: 1 })), printing("c.function.arguments | tojson")],
  ],
  mojibake: [
    [
      { instruction: "é", input: garble("café"), output: garble(garble("été")), id: garble("é") },
      { instruction: "é", input: "café", output: "été", id: garble("é") },
    ],
    [{ Text: garble("café ".repeat(3000)) }, { Text: "café ".repeat(3000) }],
  ],
  secret: [
    [
      { ...chat(U(`Use ${KEY}.`), A("a")), meta: { env: KEY } },
      { ...chat(U("Use [REDACTED]."), A("a")), meta: { env: "[REDACTED]" } },
    ],
  ],
  "double-bos": [
    [{ text: "<s><s>a" }, { text: "a" }],
    [
      { prompt: "<s>p", chosen: "a", rejected: "b" },
      { prompt: "p", chosen: "a", rejected: "b" },
    ],
    [
      { input_ids: [1, 1, 70, 2], labels: [-100, -100, 70, 2], attention_mask: [1, 1, 1, 1] },
      { input_ids: [1, 70, 2], labels: [-100, 70, 2], attention_mask: [1, 1, 1] },
    ],
  ],
  "special-token-in-content": [
    [chat(U("q<end>"), A("a<end>\n<end>\n")), chat(U("q"), A("a"))],
    [
      { prompt: "p", completion: "c<end><end>" },
      { prompt: "p", completion: "c" },
    ],
    [
      { instruction: "q", output: "a<pad>" },
      { instruction: "q", output: "a" },
    ],
  ],
  "prompt-not-prefix": [
    [
      { prompt: "Answer: ", completion: "yes" },
      { prompt: "Answer:", completion: " yes" },
    ],
    [
      { prompt: "Answer: ", chosen: "no", rejected: "yes" },
      { prompt: "Answer:", chosen: " no", rejected: " yes" },
    ],
  ],
  "too-long": [
    [chat(...exchanges(9)), chat(...exchanges(2)), TWO_EXCHANGES],
    [chat(...exchanges(9)), chat(...exchanges(1)), { maxLength: 46 }],
    [shared(exchanges(3)), shared(exchanges(2)), TWO_EXCHANGES],
    [chat(...exchanges(1), U("q"), call({}), T("r"), A("a")), chat(...exchanges(1)), TWO_EXCHANGES],
  ],
};

/** Rows for which no repair is certain. */
const LEFT = {
  "unknown-role": [[chat(as("narrator", "q"), A("a"))]],
  "bad-tool-call": [
    [chat(U("q"), call('{"n": ')), printing("c.function.arguments | tojson")],
    [chat(U("q"), call('{"n": 1}')), printing("c.function.arguments")],
    [chat(U("q"), call('{"n": 1}')), printing("c.function.arguments + ''")],
  ],
  mojibake: [
    [{ text: "cafÃ© and café" }],
    [{ text: "“IRMÃ”" }],
    [chat(U([{ type: "image", path: garble("é.png") }]), A("a"))],
  ],
  secret: [[{ text: `ghp_${"x".repeat(36)} xoxb-your-own-bot-token AKIAIOSFODNN7EXAMPLE ${noise(40)}` }]],
  "double-bos": [[chat(U("<s>q"), A("a"))], [{ input_ids: [1, 1, 70, 2], position_ids: [0, 1, 2, 3] }]],
  "special-token-in-content": [
    [chat(U("q"), A("a<end>b<turn>"))],
    [{ text: "a<end>" }],
    [chat(U("q"), A("a<end>")), { source: template({ end: "\n" }) }],
  ],
  "prompt-not-prefix": [[{ prompt: "Answer: ", completion: "no" }]],
  "too-long": [
    [chat(...exchanges(2)), TWO_EXCHANGES],
    [chat(S("s".repeat(40)), ...exchanges(2)), TWO_EXCHANGES],
    [{ ...chat(...exchanges(3)), images: ["a.png"] }, TWO_EXCHANGES],
    [chat(U("q"), A("a", { weight: 0 }), U("q".repeat(40)), A("a")), TWO_EXCHANGES],
    [
      {
        instruction: "q",
        output: "a",
        history: [
          ["q", "a"],
          ["r", "b"],
        ],
      },
      TWO_EXCHANGES,
    ],
    [{ prompt: [...exchanges(2), U("q")], chosen: [A("a")], rejected: [A("b")] }, TWO_EXCHANGES],
  ],
};

describe.each(FIXABLE_CODES)("the repair of %s", (code) => {
  it.each(REPAIRED[code].map(([row, expected, settings]) => ({ row, expected, settings })))(
    "removes the finding and changes nothing else (case %#)",
    async ({ row, expected, settings }) => {
      const checks = await checksWith({ ...settings, codes: [code] });
      const before = stringifyJson(row);
      expect(checks.findings([row])).toMatchObject([{ code }]);
      const { row: repaired, changes } = checks.repair(row);
      expect(stringifyJson(repaired.value)).toBe(stringifyJson(expected));
      expect([...new Set(changes.map((change) => change.code))]).toEqual([code]);
      expect(await findingsOf([repaired.value], { ...settings, codes: [code] })).toEqual([]);
      expect([stringifyJson(row), checks.repair(repaired.value).changes]).toEqual([before, []]);
    },
  );

  it.each(LEFT[code].map(([row, settings]) => ({ row, settings })))(
    "does not guess (case %#)",
    async ({ row, settings }) => {
      expect((await checksWith(settings)).repair(row, [code]).changes).toEqual([]);
    },
  );
});

describe("a secret", () => {
  const pem = generateKeyPairSync("ec", { namedCurve: "P-256" })
    .privateKey.export({ type: "pkcs8", format: "pem" })
    .trim();
  const KEYS = {
    github: KEY,
    huggingFace: `hf_${noise(34)}`,
    openAi: `sk-${noise(20)}T3Blb${"kFJ"}${noise(20)}`,
    anthropic: `sk-ant-api03-${noise(93)}AA`,
    aws: `AKIA${noise(16).toUpperCase()}`,
    slack: `xox${"b"}-12-34-${noise(24)}`,
    webhook: `https://hooks.slack.com/services/T${noise(8)}/B${noise(8)}/${noise(24)}`,
    gitHubFine: `github_pat_${noise(82)}`,
    linear: `lin_api_${noise(40)}`,
    npm: `npm_${noise(36)}`,
    onePassword: `ops_${btoa(JSON.stringify({ key: noise(90) }))}`,
    sendGrid: `SG.${noise(22)}.${noise(43)}`,
    shopify: `shpat_${noise(32)}`,
    google: `AIza${noise(35)}`,
    groq: `gsk_${noise(52)}`,
    openRouter: `sk-or-v1-${"0123456789abcdef".repeat(4)}`,
    stripe: `sk_live_${noise(24)}`,
    gitLab: `glpat-${noise(20)}`,
    pem,
  };

  it.each(Object.keys(KEYS))(
    "of the kind %s is found and redacted in text, arguments and JSON in a string",
    async (kind) => {
      const checks = await checksWith({ codes: ["secret"] });
      const rowsWith = (key) =>
        [T(`env:\n${key}\n`), call({ key }), call(JSON.stringify({ file: `a\n${key}\n` }))].map((turn) =>
          chat(U("q"), turn),
        );
      expect(checks.findings(rowsWith(KEYS[kind])).map(({ at }) => at.path)).toEqual([
        "messages[1].content",
        "messages[1].tool_calls[0].function.arguments.key",
        "messages[1].tool_calls[0].function.arguments",
      ]);
      expect(rowsWith(KEYS[kind]).map((row) => checks.repair(row, ["secret"]).row.value)).toEqual(
        rowsWith("[REDACTED]"),
      );
    },
  );

  it("is found by the name before it, and redacted where it has none too", async () => {
    const rowWith = (key) => chat(U(`It is ${key}`), call({ aws_secret_access_key: key }));
    expect((await checksWith()).repair(rowWith(noise(40)), ["secret"]).row.value).toEqual(rowWith("[REDACTED]"));
  });

  it("is quoted by no other finding and by no other change", async () => {
    const checks = await checksWith({ source: template().replace("in messages", "in messages if m.role != 'system'") });
    const row = chat(S(`My key is ${KEY}`), U(`${garble("café")} ${KEY}`), A(`${KEY}\ufffd`));
    const [findings, { changes }] = [checks.findings([row]), checks.repair(row)];
    expect(findings.map(({ code }) => code)).toEqual(expect.arrayContaining(["secret", "mojibake", "content-dropped"]));
    expect(changes[0]).toMatchObject({ code: "mojibake", after: "café [REDACTED]" });
    expect(JSON.stringify([findings, changes])).not.toContain(KEY.slice(4, 12));
  });
});
