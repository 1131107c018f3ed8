import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { indexPrompts } from "../../../src/core/checks/overlap-finder";
import { packagedTokenizer, scratchFile } from "../../support/files";
import { A, chat, findingsOf, S, smallTokenizer, T, template, U } from "./support";

const plain = chat(U("q"), A("a"));
const other = chat(U("r"), A("b"));
const answer = (text) => chat(U("q"), A(text));
const tool = { type: "function", function: { name: "weather", parameters: { required: ["city"] } } };
const calls = (given, name = "weather") => ({
  role: "assistant",
  tool_calls: [{ id: "c1", type: "function", function: { name, arguments: given } }],
});
const withTools = (...turns) => ({ ...chat(U("q"), ...turns), tools: [tool] });
const toolTemplate = (printed = "c.function.arguments | tojson") => ({
  source: template({
    start: "{{ bos_token }}{{ tools | tojson if tools }}",
    turn: `{{ m.content }}{% for c in m.tool_calls %}{{ c.function.name }}{{ ${printed} }}{% endfor %}`,
  }),
});
const TOOLS = toolTemplate("c.function.arguments if c.function.arguments is string else c.function.arguments | tojson");
const oslo = { city: "Oslo" };
const noSystem = { source: template().replace("in messages", "in messages if m.role != 'system'") };
const refusing = {
  source: template({ turn: "{{ raise_exception('No system role') if m.role == 'system' else m.content }}" }),
};
const marked = (inside, outside) => ({
  source: template({
    turn: `{% if m.role == 'assistant' %}{% generation %}{{ m.content }}${inside}{% endgeneration %}${outside}{% else %}{{ m.content }}<end>{% endif %}`,
    end: "",
  }),
});
const QUESTION = "A farmer has twelve cows and buys five more each spring for three years. How many has she then?";
const against = (...texts) => ({
  evaluation: indexPrompts(
    texts.map((text, index) => ({ text, file: "eval", row: index + 1 })),
    8,
    0.5,
  ),
});
const long = "the ".repeat(20);

/** For each code: [rows, settings, what the finding must hold]. */
const FIRES = {
  "invalid-row": [[[plain, { messages: 4 }], {}, { at: { row: 2, path: "messages" } }]],
  "unknown-role": [
    [
      [chat({ role: "human", content: "q" }, A("a"))],
      {},
      { at: { path: "messages[0].role" }, replacement: { from: "human", to: "user" } },
    ],
    [
      [
        {
          conversations: [
            { from: "narrator", value: "q" },
            { from: "gpt", value: "a" },
          ],
        },
      ],
      {},
      { at: { path: "conversations[0].from" } },
    ],
  ],
  "role-order": [
    [[chat(U("q"), U("r"), A("a"))], {}, { at: { path: "messages[1].role" } }],
    [[chat(U("q"), A("a"), A("b"))]],
    [[chat(U("q"), S("s"), A("a"))]],
    [[chat(U("q"), T("t"), A("a"))]],
    [[chat(S("s"), A("a"))]],
    [[chat(U("q"), A("a"), U("r"))]],
  ],
  "no-assistant-turn": [
    [[chat(S("s"), U("q"))], {}, { severity: "error" }],
    [[chat(U("q"))], { trainOn: "all" }, { severity: "warning" }],
  ],
  "empty-assistant-turn": [
    [[answer(" ")], {}, { at: { path: "messages[1].content" } }],
    [[{ instruction: "q", input: "", output: "" }], {}, { at: { path: "output" } }],
    [[{ prompt: "p", completion: "" }]],
    [[{ prompt: [U("q")], chosen: [A("a")], rejected: [A("")] }], {}, { at: { path: "rejected[0].content" } }],
  ],
  "template-error": [
    [
      [plain, chat(S("s"), U("q"), A("a"))],
      refusing,
      { message: /No system role/, action: { options: { foldSystem: true } }, at: { row: 2 } },
    ],
    [
      [plain, answer("again")],
      {
        source: template({ turn: "{% macro f(t) %}{{ f(t) if t == 'again' else t }}{% endmacro %}{{ f(m.content) }}" }),
      },
      { message: /RecursionError/, at: { row: 2 } },
    ],
    [[plain, other], { source: null }, { message: /no chat template/ }],
  ],
  "content-dropped": [
    [
      [chat(S("Be brief"), U("q"), A("a"))],
      noSystem,
      { message: /8 tokens: the system turn/, action: { options: { foldSystem: true } } },
    ],
    [[withTools(A("a"))], {}, { at: { path: "tools" } }],
    [[{ system: "Be brief", ...chat(S("Be kind"), U("q"), A("a")) }], {}, { at: { path: "system" } }],
    [[{ system: "Be brief", prompt: "p", completion: "c" }], {}, { message: /no template/ }],
    [
      [chat(U("q"), A("a", { function_call: { name: "weather", arguments: oslo } }))],
      {},
      { message: /a tool call/, at: { path: "messages[1].function_call" } },
    ],
  ],
  "template-leak": [
    [
      [chat(U([{ type: "image" }, { type: "text", text: "q" }]), A("a"))],
      { codes: ["template-leak"] },
      { message: /\[\{'type'/ },
    ],
    [[withTools({ ...calls(oslo), content: null })], TOOLS, { message: /None/, at: { path: "messages[1].content" } }],
    [[withTools(calls(oslo))], toolTemplate("c.function.arguments"), { message: /\{'city'/ }],
    [[withTools(calls(oslo))], toolTemplate("m.tool_calls"), { message: /Python/ }],
    [[plain], { source: template({ turn: "{{ m.get('name') }}{{ m.content }}" }) }],
    [[answer("None")], { source: template({ turn: "{{ m.get('name') }}{{ m.content }}" }) }],
  ],
  "row-mended": [
    [[chat(U([{ type: "text", text: "q" }]), A("a"))], {}, { message: /joined/, at: { path: "messages[0].content" } }],
    [[chat({ role: "User", content: "q" }, A("a"))]],
  ],
  "double-bos": [
    [[{ text: "<s>a" }], {}, { severity: "error", replacement: { from: "<s>", to: "" } }],
    [[{ input_ids: [1, 1, 70, 2] }]],
    [[plain, other], { source: template({ start: "<s>{{ bos_token }}" }) }, { at: { file: "t.jinja" } }],
  ],
  "missing-eos": [
    [[plain, other], { source: template({ end: "\n" }) }, { at: { file: "t.jinja" } }],
    [[plain, other], marked("", "<end>"), { message: /outside the loss/ }],
    [[{ text: "a" }, { text: "b" }], { config: { eos_token: null } }],
    [[{ input_ids: [1, 70, 2], labels: [1, 70, -100] }], {}, { message: /-100/ }],
  ],
  "turn-end-not-stop": [[[plain, other], { source: template({ end: "<eot>" }) }, { message: /"<eot>".*"<end>"/ }]],
  "pad-is-eos": [
    [[{ text: "it is<end>" }, { text: "it<end>" }], { config: { pad_token: "<end>" } }, { at: { file: "tokenizer" } }],
  ],
  "special-token-in-content": [
    [[answer("a<end>")]],
    [[{ prompt: "p", completion: "c<end><end>" }]],
    [[chat(U("<unk>"), A("a"))]],
  ],
  "unknown-token": [
    [[answer("a 好")], {}, { message: /"好"/ }],
    [[{ input_ids: [1, 9999, 2] }], {}, { severity: "error" }],
  ],
  "too-long": [
    [[{ text: "abc" }], { maxLength: 4 }, { message: /has 5 tokens/ }],
    [[chat(U(long), A("a"))], { maxLength: 16, overflow: "left" }],
    [[chat(U(long), A("a"))], { maxLength: 16, overflow: "drop" }, { message: /drops it/ }],
  ],
  "no-trained-tokens": [
    [[chat(U("q"), A("a", { weight: 0 }))]],
    [[{ input_ids: [1, 2], labels: [-100, -100] }]],
    [[{ text: "" }]],
  ],
  "prompt-not-prefix": [
    [[plain, answer("\na")], {}, { at: { row: 2 } }],
    [[{ prompt: "Answer: ", completion: "yes" }], {}, { fix: /last space/ }],
    [[plain, other], { source: template({ prompt: "<think>" }) }, { fix: /generation prompt/ }],
  ],
  "bad-tool-call": [
    [[withTools(calls('{"city": '))], TOOLS, { message: /not valid JSON/, at: { path: "messages[1].tool_calls[0]" } }],
    [[withTools(calls("[1]"))], TOOLS],
    [[withTools(calls(oslo, "forecast"))], TOOLS, { message: /not among/ }],
    [[withTools(calls({}))], TOOLS, { message: /"city"/, severity: "warning" }],
    [[withTools(calls(oslo), T("r", { tool_call_id: "c2" }), A("a"))], TOOLS, { message: /"c2"/ }],
    [[withTools(calls(oslo), A("a"))], TOOLS, { message: /no result/ }],
    [
      [withTools(calls('{"city": "Oslo"}')), withTools(calls('{"city": "Rome"}'))],
      toolTemplate(),
      { action: { options: { parseToolArguments: true } } },
    ],
  ],
  "unknown-part": [
    [
      [chat(U([{ type: "text", text: "q" }, { type: "widget" }]), A("a"))],
      { codes: ["unknown-part"] },
      { at: { path: "messages[0].content[1]" } },
    ],
  ],
  "empty-user-turn": [[[chat(U(" "), A("a"))], {}, { at: { path: "messages[0].content" } }]],
  "bad-reasoning": [
    [[answer("<think>Add them, so")], {}, { message: /never closes/ }],
    [[answer("<think>a</think><think>b</think>4")], {}, { message: /twice/ }],
    [
      [chat(U("q"), A("<think>Add.</think>4", { reasoning_content: "Add." }))],
      { codes: ["bad-reasoning"] },
      { message: /both/ },
    ],
  ],
  "lone-surrogate": [
    [[answer("a\ud83d")], { codes: ["lone-surrogate", "mojibake"] }, { at: { path: "messages[1].content" } }],
  ],
  "shifted-labels": [
    [
      [{ input_ids: [1, 70, 71, 72, 2], labels: [-100, -100, 72, 2, -100] }],
      { codes: ["shifted-labels"] },
      { severity: "error" },
    ],
    [[{ input_ids: [1, 70, 2], labels: [-100, 99, 2] }], {}, { severity: "warning" }],
  ],
  "loss-not-followed": [[[chat(U("q"), A("a", { weight: 0.5 }))]]],
  "pair-prompts-differ": [
    [
      [{ chosen: [S("s"), U("2+2?"), A("4")], rejected: [S("s"), U("Capital of Peru?"), A("Quito")] }],
      {},
      { at: { path: "rejected[1]" } },
    ],
  ],
  "identical-pair": [
    [[{ prompt: "p", chosen: "a", rejected: "a" }]],
    [[{ chosen: plain.messages, rejected: plain.messages }]],
  ],
  overlap: [
    [
      [chat(U(`${long}${QUESTION.toUpperCase()} ${long}`), A("a"))],
      against("Something else", QUESTION),
      { related: { file: "eval", row: 2 } },
    ],
    [[answer(QUESTION.replace("has she then", "is that"))], against(QUESTION), { message: /75%/ }],
    [[chat(U("Quiz: what is the capital of Peru? Be brief."), A("a"))], against("What is the capital of Peru?")],
    [[chat(U("Define entropy"), A("a"))], against("Define entropy.")],
  ],
};

/** For each code, rows that come close and have no finding at all. */
const MISSES = {
  "invalid-row": [
    [
      [
        { ...plain, extra: 4 },
        { ...other, extra: "four" },
      ],
    ],
  ],
  "unknown-role": [[[chat({ role: "developer", content: "s" }, U("q"), A("a"))]]],
  "role-order": [[[withTools(A("Looking."), calls(oslo), calls(oslo), T("r"), T("s"), A("a"))], TOOLS]],
  "no-assistant-turn": [[[withTools(calls(oslo))], TOOLS]],
  "empty-assistant-turn": [[[chat(U("q"), A("", { weight: 0 }), U("r"), A("0"))]]],
  "template-error": [[[plain], refusing]],
  "content-dropped": [
    [[plain], noSystem],
    [[{ system: "Be brief", ...chat(S("Be brief"), U("q"), A("a")) }]],
    [[chat(U(' "q" \n'), A("a"))], { source: template({ turn: "{{ m.content | trim | tojson }}" }) }],
  ],
  "template-leak": [
    [[answer("None of [{'type': 1}] is None")]],
    [[plain], { source: template({ start: "<s>Tools: None" }) }],
    [[chat(U("Default is None."), A("a"))], { source: template({ turn: "{{ m.content }} {{ m.content }}" }) }],
  ],
  "row-mended": [
    [
      [
        {
          conversations: [
            { from: "human", value: "q" },
            { from: "gpt", value: "a" },
          ],
        },
      ],
    ],
  ],
  "double-bos": [[[plain]], [[{ text: "a" }]], [[{ input_ids: [1, 70, 2] }]]],
  "missing-eos": [[[plain], marked("<end>", "")], [[{ input_ids: [1, 70, 2, 4], labels: [-100, 70, 2, -100] }]]],
  "turn-end-not-stop": [
    [[plain], { source: template({ end: "<eot>" }), config: { eos_token: "<eot>" } }],
    [[{ text: "a" }], { source: template({ end: "<eot>" }) }],
  ],
  "pad-is-eos": [[[plain], { config: { pad_token: "<unk>" } }]],
  "special-token-in-content": [[[answer("<end <ends> </s>")]], [[{ prompt: "p", completion: "c<end>" }]]],
  "unknown-token": [[[answer("é")]]],
  "too-long": [[[{ text: "abc" }], { maxLength: 5 }]],
  "no-trained-tokens": [[[chat(U("q"), A("a", { weight: 0 }), U("r"), A("b"))]]],
  "prompt-not-prefix": [[[answer(" a")]], [[{ prompt: "Answer:", completion: " yes" }]]],
  "bad-tool-call": [
    [[withTools(calls('{"city": "Oslo"}'), T("r", { tool_call_id: "c1" }), A("a"))], TOOLS],
    [[withTools(calls(oslo))], toolTemplate()],
  ],
  "unknown-part": [[[chat(U([{ type: "text", text: "q" }, { type: "image" }]), A("a"))], { codes: ["unknown-part"] }]],
  "empty-user-turn": [[[{ ...chat(U(""), A("a")), image: "a.png" }], { codes: ["empty-user-turn"] }]],
  "bad-reasoning": [[[answer("<think>a</think>4")]], [[answer("The tag <think> opens reasoning.")]]],
  "lone-surrogate": [[[answer("😀")], { codes: ["lone-surrogate"] }]],
  "shifted-labels": [[[{ input_ids: [1, 70, 70, 2], labels: [-100, 70, 70, 2] }]]],
  "loss-not-followed": [[[chat(U("q"), A("a", { weight: 1 }))]]],
  "pair-prompts-differ": [[[{ chosen: [U("q"), A("a"), U("r"), A("b")], rejected: [U("q"), A("c"), U("s"), A("d")] }]]],
  "identical-pair": [[[{ prompt: "p", chosen: "a", rejected: "A" }]]],
  overlap: [
    [[answer(QUESTION.replace("each spring for three", "a month for two"))], against(QUESTION)],
    [[chat(U("Do not define entropy here"), A("Define entropy"))], against("Define entropy.", "")],
  ],
};

const loosely = (expected) =>
  Object.fromEntries(
    Object.entries(expected).map(([key, value]) => [
      key,
      value instanceof RegExp ? expect.stringMatching(value) : value,
    ]),
  );

describe.each(Object.keys(FIRES))("%s", (code) => {
  it.each(FIRES[code].map(([rows, settings, expected = {}]) => ({ rows, settings, expected })))(
    "fires once, and alone (case %#)",
    async ({ rows, settings, expected }) => {
      expect(await findingsOf(rows, settings)).toMatchObject([{ code, ...loosely(expected) }]);
    },
  );

  it.each(MISSES[code].map(([rows, settings]) => ({ rows, settings })))(
    "passes a near miss (case %#)",
    async ({ rows, settings }) => {
      expect(await findingsOf(rows, settings)).toEqual([]);
    },
  );
});

describe("mojibake", () => {
  const found = (...texts) =>
    findingsOf(
      texts.map((text) => ({ text })),
      { codes: ["mojibake"] },
    );
  const garble = (text) => Buffer.from(text).toString("latin1");

  it.each(["café au lait", "à la", "it’s", "Привет", "你好", "😀", "źle i być", "a → b", "25 °C"])(
    "finds and mends %s",
    async (text) => {
      expect(await found(garble(text))).toMatchObject([{ replacement: { to: text } }]);
    },
  );

  it("knows Windows-1252 and U+FFFD, and offers no fix that is a guess", async () => {
    const findings = await found("itâ€™s", "cafÃ© and café", "caf\ufffd");
    expect(findings.map(({ replacement, severity }) => [replacement?.to, severity])).toEqual([
      ["it’s", "warning"],
      [undefined, "warning"],
      [undefined, "warning"],
    ]);
  });

  it("passes real text with accents beside quotes", async () => {
    expect(
      await found(
        "„groß“",
        "“IRMÃ” e NÃO",
        "«\u00a0été\u00a0»",
        "Âge, château",
        "CAFÉ®",
        "PÅ… igen",
        "¿QUÉ…?",
        "voilà…”",
      ),
    ).toEqual([]);
  });
});

it("finds the rows that lose their answer, and the pairs that become equal, at the cut", async () => {
  const codesOf = async (row) => (await findingsOf([row], { maxLength: 16 })).map(({ code }) => code);
  expect(await codesOf(chat(U(long), A("a")))).toEqual(["too-long", "no-trained-tokens"]);
  expect(await codesOf({ prompt: "p", chosen: `${long}yes`, rejected: `${long}no` })).toEqual([
    "too-long",
    "identical-pair",
  ]);
});

it.each(["generation_config.json", "config.json"])("names %s where generate would run on", async (file) => {
  const stopsAt = (id) => {
    const tokenizer = smallTokenizer();
    scratchFile(file, JSON.stringify({ eos_token_id: id }), tokenizer);
    return findingsOf([plain], { tokenizer });
  };
  expect(await stopsAt(0)).toMatchObject([{ code: "turn-end-not-stop", fix: expect.stringContaining(` ${file}`) }]);
  expect(await stopsAt([0, 2])).toEqual([]);
});

describe("with real tokenizers", () => {
  const real = (name) => {
    const tokenizer = packagedTokenizer(name);
    return {
      tokenizer,
      source: JSON.parse(readFileSync(join(tokenizer, "tokenizer_config.json"), "utf8")).chat_template,
    };
  };

  it("finds one BOS in a healthy Llama 3 row, and what its template does with parts and null", async () => {
    const rows = [plain, chat(U([{ type: "text", text: "q" }]), A("a")), chat(U(null), A("a"))];
    const findings = await findingsOf(rows, real("llama3_1"));
    expect(
      findings.filter(({ at }) => at.row || at.file !== "tokenizer").map(({ code, at }) => [code, at.row]),
    ).toEqual([
      ["row-mended", 2],
      ["empty-user-turn", 3],
      ["template-leak", 3],
    ]);
  });

  it("counts the reasoning that Qwen 3 drops from an earlier turn", async () => {
    const row = chat(
      U("q"),
      A("a", { reasoning_content: "one two three" }),
      U("r"),
      A("b", { reasoning_content: "four" }),
    );
    expect(await findingsOf([row], real("qwen3"))).toMatchObject([
      {
        code: "content-dropped",
        message: expect.stringContaining("3 tokens"),
        at: { path: "messages[1].reasoning_content" },
      },
    ]);
  });
});
