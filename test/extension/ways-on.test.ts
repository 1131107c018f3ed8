// No message of the editor is a dead end.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { contributes } from "../../package.json";
import { actionOf, JOB_COMMANDS } from "../../src/contracts/actions";
import { ALL_CODES } from "../../src/contracts/check-codes";
import type { Job } from "../../src/contracts/job";
import { jobs } from "../../src/contracts/jobs";
import { flagOf } from "../../src/contracts/parse-options";
import type { Problem } from "../../src/contracts/problem";
import { OTHER_CODES } from "../../src/contracts/problem-codes";
import { datasetSettings } from "../../src/contracts/project";
import { fieldsOf } from "../../src/extension/options/fields";
import { type Attempt, waysOn } from "../../src/extension/ways-on";

const sourceOf = (...patterns: string[]): string =>
  globSync(patterns)
    .map((path) => readFileSync(path, "utf8"))
    .join("\n");
const matchesOf = (text: string, pattern: RegExp): string[] => [
  ...new Set([...text.matchAll(pattern)].map(([, match]) => match)),
];

const everything = sourceOf("src/**/*.ts", "webview/**/*.tsx");
const registered = matchesOf(sourceOf("src/extension/**/*.ts"), /\b(?:command|onBundle)\(\s*"(tokenloom\.\w+)"/g);
const optionNames = [
  ...jobs.flatMap((job: Job) => Object.keys(job.options.shape)),
  ...Object.keys(datasetSettings.shape),
];

const ATTEMPTS: Attempt[] = [
  {},
  { retry: () => {} },
  { dataset: { data: resolve("a.jsonl") } },
  { dataset: { data: resolve("a.jsonl") }, list: { options: [], open: async () => {} } },
];

test("a problem of any code has a button, and each button's command exists", () => {
  for (const code of [...OTHER_CODES, ...ALL_CODES]) {
    const problem: Problem = { code, severity: "error", message: "", at: { file: "" } };
    const action = actionOf(problem);
    if (action?.kind === "set-option") expect(optionNames, code).toContain(action.option);
    for (const attempt of ATTEMPTS) {
      const steps = waysOn(problem, attempt);
      expect(steps.length, code).toBeGreaterThan(0);
      for (const { command } of steps) expect(registered, code).toContain(command);
      // The log is the last resort, for a failure of which nothing else is known.
      if (attempt !== ATTEMPTS[0]) expect(steps[0].title, code).not.toBe("Show Log");
    }
  }
});

test("every action in the source names an option or a job that the editor offers", () => {
  const options = matchesOf(everything, /(?:\bsetOption\(|\bchoose\(|kind: "set-option",\s+option: )"(\w+)"/g);
  expect(options.length).toBeGreaterThan(10);
  expect(options.filter((name) => !optionNames.includes(name))).toEqual([]);
  const named = [...matchesOf(everything, /kind: "run-job",\s+job: "([\w-]+)"/g), ...Object.keys(JOB_COMMANDS)];
  expect(named.filter((name) => !jobs.some((job: Job) => job.name === name))).toEqual([]);
});

test("every command that the source or the manifest names exists", () => {
  const called = matchesOf(everything, /(?:command: |executeCommand\(\s*)"(tokenloom\.\w+)"/g);
  expect(
    [...called, ...contributes.commands.map(({ command }) => command)].filter((id) => !registered.includes(id)),
  ).toEqual([]);
  const titles = contributes.commands.map(({ title }) => title);
  expect(matchesOf(everything, /"Tokenloom: ([A-Z][^"`]+)"/g).filter((title) => !titles.includes(title))).toEqual([]);
});

test("no message that the editor can show names a flag or a command of the CLI", () => {
  // The parts of a job exist in the terminal alone, and zstd's message gives zstd's flags.
  const ofTheTerminal = ["src/{cli,mcp,contracts,worker/parts}", "src/io/zstd.ts", "src/extension/recipes"];
  const code = sourceOf("src/**/*.ts", "webview/**/*.tsx", ...ofTheTerminal.map((path) => `!${path}`)).replace(
    /^\s*(\/\/|\/?\*).*$/gm,
    "",
  );
  const flags = new Set(
    jobs.flatMap((job: Job) => fieldsOf(job.options.shape).map(({ name }) => flagOf(name, job.options.shape[name]))),
  );
  expect(matchesOf(code, /[ (]--(?:no-)?([a-z][\w-]+)/g).filter((flag) => flags.has(flag))).toEqual([]);
  expect(
    matchesOf(code, /\btokenloom ([a-z-]+)/g).filter((name) => jobs.some((job: Job) => job.name === name)),
  ).toEqual([]);
});
