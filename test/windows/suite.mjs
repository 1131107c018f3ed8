// Runs on Windows. Its argument is a drive's root, with the files of `fill` and the outcomes of another platform.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CLI, environmentOf, FOLDER, JOBS, runJobs, tokenloom } from "./jobs.mjs";

assert.equal(process.platform, "win32");
const root = process.argv[2];
const path = (name) => join(root, FOLDER, name);
const lowerDrive = (text) => text[0].toLowerCase() + text.slice(1);

async function test(sentence, work) {
  try {
    await work();
    console.log(`ok    ${sentence}`);
  } catch (error) {
    process.exitCode = 1;
    console.log(`FAIL  ${sentence}\n${error.message.slice(0, 3000)}`);
  }
}

const SPELLINGS = [
  path,
  (name) => lowerDrive(path(name)),
  (name) => name.replaceAll("/", "\\"),
  (name) => path(name).replaceAll("\\", "/"),
];
let numSpelled = 0;
const outcomes = await runJobs(root, (name) => SPELLINGS[numSpelled++ % SPELLINGS.length](name));
const expected = JSON.parse(readFileSync(join(root, "expected.json"), "utf8"));
for (const name of Object.keys(JOBS)) {
  await test(`${name} prints and writes what it does on Linux`, () => {
    const { stderr, ...outcome } = outcomes[name];
    const { stderr: _, ...wanted } = expected[name];
    assert.equal(outcome.code, name === "check" ? 1 : 0, stderr);
    assert.ok(outcome.printed.length > 0);
    assert.deepEqual(outcome, wanted);
  });
}

await test("the suite runs every command of the CLI", async () => {
  const commands = [...(await tokenloom(root, "--help")).stdout.matchAll(/^ {2}([a-z-]+) \[options\]/gm)].map(
    ([, name]) => name,
  );
  assert.deepEqual(commands.sort(), Object.keys(JOBS).sort());
});

await test("an input is never the output, however the two are spelled", async () => {
  const before = readFileSync(path("chat.jsonl"));
  for (const out of [lowerDrive(path("chat.jsonl")), "CHAT.JSONL"]) {
    const { code, stderr } = await tokenloom(root, "convert", path("chat.jsonl"), "--out", out, "--force");
    assert.equal(code, 2, stderr);
    assert.match(stderr, /input/);
  }
  assert.deepEqual(readFileSync(path("chat.jsonl")), before);
});

/** libuv's UV_FS_O_EXLOCK shares the file with no one, as a spreadsheet or a virus scanner may hold it. */
const hold = (name) => openSync(path(name), 0x10000000);
const staged = (folder = ".") => readdirSync(path(folder)).filter((name) => name.startsWith(".tokenloom"));
const convertOnto = (name) => tokenloom(root, "convert", "chat.jsonl", "--out", name, "--force");

await test("an output that another program holds is named, and stays as it was", async () => {
  writeFileSync(path("held.jsonl"), "mine\n");
  const held = hold("held.jsonl");
  const { code, stderr } = await convertOnto("held.jsonl").finally(() => closeSync(held));
  assert.equal(code, 2, stderr);
  assert.match(stderr, /held\.jsonl.*another program.*held\.new\.jsonl/is);
  assert.equal(readFileSync(path("held.jsonl"), "utf8"), "mine\n");
  assert.deepEqual(staged(), []);
});

await test("an output that is held for a moment is replaced once it is free", async () => {
  const held = hold("held.jsonl");
  let hasEnded = false;
  const outcome = convertOnto("held.jsonl").finally(() => {
    hasEnded = true;
  });
  const isWritten = () =>
    staged().some((folder) =>
      readdirSync(path(folder), { recursive: true }).some((name) => name.endsWith("held.jsonl")),
    );
  while (!hasEnded && !isWritten()) await sleep(20);
  await sleep(700);
  closeSync(held);
  const { code, stderr } = await outcome;
  assert.equal(code, 0, stderr);
  assert.equal(readFileSync(path("held.jsonl"), "utf8").trim().split("\n").length, 120);
});

await test("an input that another program holds is named", async () => {
  const held = hold("faulty.jsonl");
  const { code, stderr } = await tokenloom(root, "stats", "faulty.jsonl").finally(() => closeSync(held));
  assert.equal(code, 2, stderr);
  assert.match(stderr, /faulty\.jsonl.*another program/is);
});

await test("the editor's cancel of a recipe leaves nothing, though Windows has no signal for it", async () => {
  const options = { cwd: path("."), env: environmentOf(root), stdio: ["pipe", "ignore", "ignore", "ipc"] };
  const cli = fork(CLI, ["convert", "-", "--out", "endless.jsonl"], options);
  const ended = once(cli, "exit");
  cli.stdin.on("error", () => {}).write(readFileSync(path("large.jsonl")));
  while (cli.exitCode === null && staged().length === 0) await sleep(20);
  cli.send("cancel");
  assert.equal((await ended)[0], 130);
  assert.deepEqual([staged(), existsSync(path("endless.jsonl"))], [[], false]);
});
