import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { cli, cliJson, cliPath } from "../../support/cli";
import { jsonl, readJsonl, repository, scratchFile, scratchFolder } from "../../support/files";
import { assistant, build, dataFile, failureOf, pair, serve, user } from "./support";

const demonstrations = (count) => Array.from({ length: count }, (_, n) => ({ prompt: `q${n}`, completion: `a${n}` }));

const answer = (response, content, finish_reason = "stop") =>
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason }] }));

/** A server of one model. `handle` gets each prompt, with how often it was asked before, and by default answers it. */
async function model(handle = () => false) {
  const asked = [];
  const server = await serve(async (request, response) => {
    if (request.url === "/v1/models") return response.end(JSON.stringify({ data: [{ id: "tiny" }] }));
    if (request.url !== "/v1/chat/completions") return response.writeHead(404).end();
    const prompt = request.body.messages.at(-1).content;
    const numBefore = asked.filter((earlier) => earlier === prompt).length;
    asked.push(prompt);
    if (!(await handle({ ...request, prompt, numBefore }, response))) answer(response, `no to ${prompt}`);
  });
  return { server, asked };
}

test("generations from a file become marked negatives, and the useless ones are counted", async () => {
  const generations = scratchFile(
    "generations.jsonl",
    jsonl([
      { prompt: "q0", response: "worse", model: "m" },
      { prompt: "q0", response: "worst" },
      { prompt: "q1", response: " " },
      { prompt: "q2", response: "half", finish_reason: "length" },
      { prompt: "q3", response: " a3\n" },
      { prompt: "unasked", response: "b" },
    ]),
  );
  const chats = demonstrations(5).map(({ prompt, completion }) => ({
    messages: [user(prompt), assistant(completion)],
  }));
  const { report, lines } = await build(chats, { generations, model: "default", form: "standard" });
  expect(lines).toEqual([
    { ...pair("q0", "a0", "worse"), synthetic: true, model: "m" },
    { ...pair("q0", "a0", "worst"), synthetic: true, model: "default" },
  ]);
  expect(report.dropped).toEqual({
    "no-generation": 1,
    "empty-generation": 1,
    "cut-off-generation": 1,
    "identical-generation": 1,
  });
  expect(report.negatives.num_unmatched).toBe(1);
});

test("with comparisons, a generation loses to the answer that lost to none", async () => {
  const { server } = await model();
  const { lines } = await build([pair("q", "b", "c"), pair("q", "a", "b")], { server, format: "grouped" });
  expect(lines).toEqual([
    {
      prompt: "q",
      pairs: [
        ["b", "c"],
        ["a", "b"],
        ["a", "no to q"],
      ],
      synthetic: [false, false, true],
      model: ["", "", "tiny"],
    },
  ]);
});

test("requests are bounded and carry the options, and the output keeps its order however answers come", async () => {
  let [open, most] = [0, 0];
  const bodies = [];
  const { server } = await model(async ({ body }, response) => {
    bodies.push(body);
    most = Math.max(most, ++open);
    await sleep(body.seed === 7 ? 150 : 50);
    open--;
    return answer(response, `seed ${body.seed}`);
  });
  const options = { server: `${server}/v1/`, concurrency: 3, negatives: 2, seed: 7, temperature: 0.5, maxNewTokens: 9 };
  const { triples } = await build(demonstrations(3), options);
  expect(most).toBe(3);
  expect(bodies).toContainEqual({ model: "tiny", messages: [user("q0")], temperature: 0.5, max_tokens: 9, seed: 7 });
  expect(triples).toEqual([0, 1, 2].flatMap((n) => [7, 8].map((seed) => [`q${n}`, `a${n}`, `seed ${seed}`])));
});

test("a 429 is waited out as it asks, and a 500 and a hang are tried again", async () => {
  const times = [];
  const { server, asked } = await model(({ prompt, numBefore }, response) => {
    if (prompt === "q0") times.push(Date.now());
    if (numBefore > 0) return false;
    if (prompt === "q0") return response.writeHead(429, { "retry-after": "2" }).end();
    return prompt === "q1" ? response.writeHead(500).end() : true;
  });
  const { report } = await build(demonstrations(3), { server, timeout: 1 });
  expect(report.num_pairs).toBe(3);
  expect(asked.toSorted()).toEqual(["q0", "q0", "q1", "q1", "q2", "q2"]);
  expect(times[1] - times[0]).toBeGreaterThan(1900);
});

test("a prompt that fails is counted, and is all that the next run asks for", async () => {
  const { server, asked } = await model(
    ({ prompt, numBefore }, response) =>
      prompt === "q1" && numBefore === 0 && response.writeHead(400).end('{"error":{"message":"too long"}}'),
  );
  const { report, data, out } = await build(demonstrations(3), { server });
  expect(report.dropped).toEqual({ "generation-failed": 1 });
  expect(report.problems).toMatchObject([{ message: "The server answered HTTP 400 (too long).", at: { line: 2 } }]);
  const again = await build(data, { server, out, force: true });
  expect(again.report).toMatchObject({ num_pairs: 3, negatives: { num_generated: 1, num_resumed: 2 } });
  expect(asked.slice(3)).toEqual(["q1"]);
  expect((await build(data, { generations: `${out}.generations` })).lines).toEqual(again.lines);
});

test("a server that keeps failing ends the run early", async () => {
  const { server, asked } = await model((_, response) => response.writeHead(500).end());
  expect((await failureOf(demonstrations(100), { server, retries: 0, concurrency: 1 })).code).toBe("generation-failed");
  expect(asked).toHaveLength(8);
});

test("a server of several models names them", async () => {
  const server = await serve((_, response) => response.end(JSON.stringify({ data: [{ id: "a" }, { id: "b" }] })));
  expect(await failureOf(demonstrations(1), { server })).toMatchObject({
    message: "The server has 2 models: a, b.",
    action: { kind: "set-option", option: "model" },
  });
});

test("after a kill, no finished request is sent again", async () => {
  let isStuck = true;
  const { server, asked } = await model(({ prompt }) => isStuck && prompt >= "q4");
  const out = join(scratchFolder(), "pairs.jsonl");
  const args = ["pairs", dataFile(demonstrations(8)), "--out", out, "--server", server, "--concurrency", "2"];
  const child = spawn(process.execPath, [cliPath, ...args], { stdio: ["ignore", "ignore", "pipe"] });
  await vi.waitFor(() => expect(asked).toHaveLength(6), { timeout: 20_000 });
  child.stderr.resume();
  child.kill("SIGKILL");
  await once(child, "close");

  isStuck = false;
  expect((await cliJson(args)).negatives).toMatchObject({ num_resumed: 4, num_generated: 4 });
  expect(asked.slice(6).toSorted()).toEqual(["q4", "q5", "q6", "q7"]);
  expect(readJsonl(out).map(({ rejected }) => rejected)).toEqual(
    demonstrations(8).map(({ prompt }) => `no to ${prompt}`),
  );
});

test("the key goes to the server and reaches no output, even when the server repeats it", async () => {
  const key = "made-up-key-0123456789";
  const { server } = await model(({ prompt, headers: { authorization } }, response) => {
    if (authorization !== `Bearer ${key}`)
      return response.writeHead(401).end(JSON.stringify({ error: `bad ${authorization}` }));
    if (prompt === "q0") return answer(response, authorization);
    return response.writeHead(400).end(JSON.stringify({ error: authorization }));
  });
  const cwd = scratchFolder();
  const run = (apiKey, out) =>
    cli(["pairs", dataFile(demonstrations(2)), "--out", out, "--server", server], {
      cwd,
      env: { TOKENLOOM_API_KEY: apiKey },
    });
  const [accepted, refused] = [await run(key, "a.jsonl"), await run(`${key}-old`, "b.jsonl")];
  expect([accepted.code, refused.code]).toEqual([0, 2]);
  expect(refused.stderr).toContain("TOKENLOOM_API_KEY");
  const written = readdirSync(cwd).map((name) => readFileSync(join(cwd, name), "utf8"));
  expect(written).toHaveLength(2);
  expect(JSON.stringify([accepted, refused, written])).not.toContain(key);
});

const reply = (response, message, finish_reason = "stop") =>
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", ...message }, finish_reason }] }));
const refuse = (response, error) => response.writeHead(400).end(JSON.stringify({ error }));
const call = (name, given, more) => ({ ...more, type: "function", function: { name, arguments: given } });

test("a server that takes neither max_tokens nor a seed is asked as it wants, and its answers are resumed", async () => {
  const bodies = [];
  const { server } = await model(({ body }, response) => {
    bodies.push(body);
    if ("max_tokens" in body) return refuse(response, { code: "unsupported_parameter", param: "max_tokens" });
    return "seed" in body && refuse(response, { message: 'Unknown name "seed": Cannot find field.' });
  });
  const options = { server, concurrency: 1, maxNewTokens: 9 };
  const { report, data, out } = await build(demonstrations(3), options);
  expect(report.num_pairs).toBe(3);
  expect(bodies.map((body) => body.max_completion_tokens)).toEqual([undefined, 9, 9, 9, 9]);
  expect((await build(data, { ...options, out, force: true })).report.negatives.num_resumed).toBe(3);
});

test("a fault of the request itself ends the run early, and long prompts that stand together do not", async () => {
  const options = { concurrency: 1 };
  const coded = await model((_, response) => refuse(response, { code: "unsupported_value", param: "temperature" }));
  expect((await failureOf(demonstrations(50), { ...options, server: coded.server })).action).toMatchObject({
    option: "temperature",
  });
  const worded = await model((_, response) => refuse(response, { message: "max_tokens is too large" }));
  expect((await failureOf(demonstrations(50), { ...options, server: worded.server })).message).toContain("too large");
  expect([coded.asked.length, worded.asked.length]).toEqual([1, 9]);
  const choosy = await model(
    ({ prompt }, response) => /^q\d$/.test(prompt) && refuse(response, { message: "too long" }),
  );
  expect((await build(demonstrations(12), { ...options, server: choosy.server })).report.num_pairs).toBe(2);
});

test("an answer that the server ended is cut off, and one that it gave up is asked for again", async () => {
  const reasons = ["content_filter", "abort", "error", "length", "stop"];
  const { server, asked } = await model(({ prompt }, response) => answer(response, "The", reasons[prompt.slice(1)]));
  const { report, data, out } = await build(demonstrations(5), { server });
  expect(report.dropped).toEqual({ "cut-off-generation": 4 });
  await build(data, { server, out, force: true });
  expect(asked.slice(5).toSorted()).toEqual(["q1", "q2"]);
});

test("reasoning and calls are kept, as the chosen answer writes its own, and come back from the journal", async () => {
  const served = call("add", '{"a": 2}', { id: "x9" });
  const cases = [
    [
      { content: "4", reasoning_content: "Add." },
      { content: "5", reasoning: "Guess." },
      { content: "5", reasoning_content: "Guess." },
    ],
    [
      { content: "4", thinking: "Add." },
      { content: "5", reasoning_content: "Guess." },
      { content: "5", thinking: "Guess." },
    ],
    [
      { content: "<think>Add.</think>4" },
      { content: "5", reasoning: "Guess." },
      { content: "<think>\nGuess.\n</think>\n\n5" },
    ],
    [
      { content: "4" },
      {
        content: [
          { type: "thinking", thinking: [{ type: "text", text: "Guess." }] },
          { type: "text", text: "5" },
        ],
      },
      { content: "5", reasoning_content: "Guess." },
    ],
    [{ content: "4" }, { content: null, tool_calls: [served] }, { content: "", tool_calls: [call("add", { a: 2 })] }],
    [
      { content: "", tool_calls: [call("add", { a: 2 }, { id: "c1" })] },
      { content: null, tool_calls: [served] },
    ],
    [{ content: "<think>Add.</think>4" }, { content: null, reasoning: "Only this." }],
  ];
  const { server } = await model(({ prompt }, response) => reply(response, cases[prompt][1]));
  const rows = cases.map(([chosen], n) => ({ messages: [user(`${n}`), { role: "assistant", ...chosen }] }));
  const { report, lines, data, out } = await build(rows, { server });
  expect(lines.map(({ rejected }) => rejected)).toEqual(
    cases.slice(0, 5).map(([, , turn]) => [{ role: "assistant", ...turn }]),
  );
  expect(report.dropped).toEqual({ "identical-generation": 1, "empty-generation": 1 });
  const again = await build(data, { server, out, force: true });
  expect([again.report.negatives.num_resumed, again.lines]).toEqual([7, lines]);
  expect((await build(data, { generations: `${out}.generations` })).lines).toEqual(lines);
});

test("a history's calls go out with ids and their arguments as text", async () => {
  const bodies = [];
  const { server } = await model(({ body }) => void bodies.push(body));
  const messages = [
    user("Oslo and Lima?"),
    { role: "assistant", tool_calls: [call("weather", { city: "Oslo" }), call("time", { city: "Lima" })] },
    { role: "tool", name: "time", content: "9:00" },
    { role: "tool", name: "weather", content: "8C" },
    assistant("Cold, early."),
    user("Thanks"),
    assistant("Welcome"),
  ];
  const schema = { name: "weather", parameters: { type: "object" } };
  await build([{ messages, tools: [schema] }], { server });
  const [{ tools, messages: sent }] = bodies;
  const [first, second] = sent[1].tool_calls;
  expect(tools).toEqual([{ type: "function", function: schema }]);
  expect([first, second].map((call) => JSON.parse(call.function.arguments).city)).toEqual(["Oslo", "Lima"]);
  expect(`${first.id} ${second.id}`).toMatch(/^([a-z0-9]{9}) (?!\1)[a-z0-9]{9}$/);
  expect([sent[2].tool_call_id, sent[3].tool_call_id]).toEqual([second.id, first.id]);
});

test.each([
  [1, '"content":"Harry Potter is the color of magic."'],
  [
    2,
    '"reasoning_content":"Look it up.","tool_calls":[{"type":"function","function":{"name":"colours","arguments":{"limit":1.0}}}]',
  ],
])("stored generations of version %i are resumed whole", async (version, rejected) => {
  const { server, asked } = await model();
  const out = join(scratchFolder(), "pairs.jsonl");
  cpSync(join(repository, `test/stored/pairs-v${version}.generations`), `${out}.generations`);
  await build([{ messages: [user("Name a colour."), assistant("Red.")] }], { out, server, model: "smollm2" });
  expect([asked, readFileSync(out, "utf8")]).toEqual([[], expect.stringContaining(rejected)]);
});
