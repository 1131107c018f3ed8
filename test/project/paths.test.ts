import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { resolveSource, resolveTokenizer, withStoredPaths } from "../../src/project/paths";
import { scratchFile, scratchFolder } from "../support/files";

test("paths inside the project are stored from its folder, and all else as it is", () => {
  const folder = scratchFolder();
  const [inside, sibling] = [join(folder, "..data", "a b.jsonl"), join(`${folder}-2`, "a.jsonl")];
  const stored = withStoredPaths(
    { data: inside, against: [inside, sibling], tokenizer: "Qwen/Qwen3", size: 8 },
    folder,
  );
  expect(stored).toEqual({
    data: "./..data/a b.jsonl",
    against: ["./..data/a b.jsonl", sibling],
    tokenizer: "Qwen/Qwen3",
    size: 8,
  });
  expect(resolveSource(stored.data, folder)).toBe(inside);
  expect(resolveSource("hf://datasets/a/b", folder)).toBe("hf://datasets/a/b");
});

test("a tokenizer is a Hub id unless it is there or starts with a dot", () => {
  const folder = scratchFolder();
  const local = dirname(scratchFile("models/small/tokenizer.json", "{}", folder));
  expect(resolveTokenizer("models/small", folder)).toBe(local);
  expect(resolveTokenizer("models/large", folder)).toBe("models/large");
  expect(resolveTokenizer("./models/large", folder)).toBe(join(folder, "models", "large"));
});
