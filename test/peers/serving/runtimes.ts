// Starts llama.cpp and Ollama on loopback ports of their own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { promisify } from "node:util";
import { onTestFinished, vi } from "vitest";
import { runtimeProgram } from "../../../scripts/python.mjs";
import { scratchFolder } from "../../support/files";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** It runs until the test ends. */
async function started(program, args, env, readyAt) {
  const child = spawn(program, args, { stdio: "ignore", env: { ...process.env, ...env } });
  const ended = once(child, "exit");
  onTestFinished(async () => void (child.kill() && (await ended)));
  const isReady = () =>
    fetch(readyAt).then(
      ({ ok }) => ok,
      () => false,
    );
  const failed = ended.then(() => Promise.reject(new Error(`${program} has ended.`)));
  failed.catch(() => {});
  await Promise.race([failed, vi.waitUntil(isReady, { timeout: 120_000, interval: 250 })]);
}

export async function startLlamaServer(model, ...flags) {
  const port = await freePort();
  const args = [
    "-m",
    model,
    "--host",
    "127.0.0.1",
    "--port",
    `${port}`,
    "-c",
    "1024",
    "-t",
    "1",
    "--no-warmup",
    ...flags,
  ];
  await started(runtimeProgram("llama.cpp", "llama-server"), args, {}, `http://127.0.0.1:${port}/health`);
  return `http://127.0.0.1:${port}`;
}

export async function startOllama() {
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = { HOME: scratchFolder(), OLLAMA_MODELS: scratchFolder(), OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1" };
  await started(runtimeProgram("ollama"), ["serve"], env, `${url}/api/version`);
  const create = (name, modelfile) =>
    promisify(execFile)(runtimeProgram("ollama"), ["create", name, "-f", modelfile], {
      env: { ...process.env, ...env },
    });
  return { url, create };
}
