import { expect, test } from "vitest";
import { fixWithFlags, wordingActions } from "../../src/cli/describe";
import { setOption } from "../../src/contracts/errors";

test.each([
  [setOption("maxLength"), "--max-length"],
  [setOption("pack", true), "--pack"],
  [setOption("check", false), "--no-check"],
  [setOption("pack", false), "without --pack"],
  [setOption("stopTokens", ["<|end|>", "it's"]), `--stop-token '<|end|>' --stop-token 'it'\\''s'`],
  [setOption("map", { user: "my question" }), "--map 'user=my question'"],
  [{ kind: "run-job", job: "convert", options: { foldSystem: true } }, "tokenloom convert --fold-system"],
])("%j is worded as %s", (action, words) => {
  expect(fixWithFlags({ fix: "Do so.", action })).toBe(`Do so (${words}).`);
});

test("JSON names the flag too, and leaves a row's own action alone", () => {
  const problem = {
    code: "too-long",
    severity: "warning",
    message: "",
    action: setOption("maxLength"),
    at: { file: "" },
  };
  const row = { action: "click" };
  expect(JSON.parse(JSON.stringify([problem, row], wordingActions))).toEqual([
    { ...problem, fix: "Try --max-length." },
    row,
  ]);
});
