// Mocks on loopback. test/peers/serving.test.ts asks llama.cpp and Ollama themselves.
import { json } from "node:stream/consumers";
import { expect, test } from "vitest";
import { load } from "../../core/tokenizer/support";
import { listen } from "../../support/hub";
import { check, folderWith, found, wordsOf } from "./support";

const model = folderWith();
const tokenizer = await load(model);
const promptOf = ({ messages }) =>
  `${messages.map(({ role, content }) => `<|open|>${role}\n${content}<|close|>\n`).join("")}<|open|>assistant\n`;

async function serve(routes, key) {
  const requests = [];
  const server = await listen(async (request, response) => {
    const body = request.method === "POST" ? await json(request) : undefined;
    requests.push({ path: request.url, body, key: request.headers.authorization });
    const status = !routes[request.url] ? 404 : key && request.headers.authorization !== `Bearer ${key}` ? 401 : 200;
    response.writeHead(status).end(JSON.stringify(status === 200 ? routes[request.url](body) : { error: "No." }));
  });
  return { url: server.url, requests, server };
}

const vllm = (change = (text) => text, names = ["tuned"]) => ({
  "/version": () => ({ version: "0.11.0" }),
  "/v1/models": () => ({ data: names.map((id) => ({ id })) }),
  "/tokenize": (body) => ({ tokens: [...tokenizer.encode(change(promptOf(body)))] }),
});

const ollama = (version, shown = {}) => ({
  "/api/version": () => ({ version }),
  "/api/tags": () => ({ models: [{ name: "tuned:latest" }] }),
  "/api/show": () => shown,
  "/api/chat": ({ messages }) => ({
    _debug_info: { rendered_template: messages.map(({ content }) => content).join("") },
  }),
});

test("vLLM's ids are compared, at an address as people paste it, and a key that it did not ask for stays here", async () => {
  const { url, requests } = await serve(vllm());
  const report = await check(model, { server: `${url.slice("http://".length)}/v1/` }, { apiKey: "secret" });
  expect(report).toMatchObject({ problems: [], num_probes: 6, server: { runtime: "vLLM", model: "tuned" } });
  expect(requests.filter(({ key }) => key)).toEqual([]);
  const other = await serve(vllm((text) => `${text}<think>`));
  expect(wordsOf(await check(model, { server: other.url }))).toMatch(/it adds "<think>".*Start vLLM/);
});

test("a server that wants a key gets it, and one of several models must be named", async () => {
  const { url: server } = await serve(vllm(undefined, ["base", "tuned"]), "secret");
  await expect(check(model, { server }, { apiKey: undefined })).rejects.toThrow("wants a key");
  await expect(check(model, { server }, { apiKey: "secret" })).rejects.toThrow("It has base, tuned.");
  expect(await check(model, { server, serverModel: "tuned" }, { apiKey: "secret" })).toMatchObject({ problems: [] });
});

test("Ollama is asked only to render, and not at all where it would generate", async () => {
  const { url, requests } = await serve(ollama("0.24.0"));
  expect(new Set(found(await check(model, { server: url })))).toEqual(new Set(["error template-differs"]));
  const chats = requests.filter(({ path }) => path === "/api/chat");
  expect(chats.map(({ body }) => body._debug_render_only)).toEqual(Array(6).fill(true));
  for (const routes of [ollama("0.9.6"), ollama("0.24.0", { remote_host: "elsewhere" })]) {
    const other = await serve(routes);
    await expect(check(model, { server: other.url })).rejects.toMatchObject({ problem: { code: "bad-server" } });
    expect(other.requests.map(({ path }) => path)).not.toContain("/api/chat");
  }
});

test("a server that is of another kind, slow or off is named so", async () => {
  const other = await serve({ "/v1/models": () => ({ data: [] }) });
  await expect(check(model, { server: other.url })).rejects.toThrow("no llama.cpp, Ollama or vLLM");
  const slow = await listen(() => {});
  await expect(check(model, { server: slow.url, timeout: 0.05 })).rejects.toThrow("no answer for 0.05 s");
  const off = await listen((request) => request.socket.destroy());
  await expect(check(model, { server: off.url })).rejects.toMatchObject({
    problem: { fix: expect.stringContaining("Start the server") },
  });
});
