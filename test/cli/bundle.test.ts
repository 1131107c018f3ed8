import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { golden, sampleModel } from "../features/bundle/support";
import { cli, cliJson, cliPath } from "../support/cli";
import { scratchFile, scratchFolder } from "../support/files";

const parts = ["--tflite-model", sampleModel, "--tokenizer-model", golden("small.model"), "--start-token", "<s>"];
const bundle = ["bundle", ...parts, "--stop-token", "</s>", "--stop-token", "<end>", "--out", "a"];

test("a bundle is written once, inspected and extracted", async () => {
  const cwd = scratchFolder();
  expect(await cliJson(bundle, { cwd })).toMatchObject({ path: "a.task", size: expect.any(Number) });
  expect(await cli(bundle, { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining("--force") });
  const { code, stdout } = await cli(["inspect", "a.task", "--extract", "parts"], { cwd });
  expect(code).toBe(0);
  expect(stdout).toContain('"</s>" (id 2), "<end>" (id 3)');
  expect(readdirSync(`${cwd}/parts`).sort()).toEqual(["METADATA", "TF_LITE_PREFILL_DECODE", "TOKENIZER_MODEL"]);
});

test("inspect exits with 1 for errors in a file, and with 2 when there is no file", async () => {
  expect(await cli(["inspect", scratchFile("a.task", "<html>")])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("web page"),
  });
  expect(await cli(["inspect", "missing.task"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("missing.task"),
  });
});

test.skipIf(process.platform === "win32")("a write that runs out of room says so and leaves nothing", () => {
  const cwd = scratchFolder();
  const limited = ["-c", 'ulimit -f 40; exec "$@"', "sh", process.execPath, cliPath, ...bundle, "--format", "litertlm"];
  expect(spawnSync("sh", limited, { cwd, encoding: "utf8" })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("disk"),
  });
  expect(readdirSync(cwd)).toEqual([]);
});
