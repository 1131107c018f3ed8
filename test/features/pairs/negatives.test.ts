import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { cli, cliJson, cliPath } from "../../support/cli";
import { jsonl, readJsonl, scratchFile, scratchFolder } from "../../support/files";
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
    fix: "Choose one with --model.",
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
