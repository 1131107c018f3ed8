import { expect, test } from "vitest";
import { editorSpelling, isSamePath } from "../../src/extension/paths";

test("a Windows path is spelled as VS Code spells it, and nothing else is touched", () => {
  expect(editorSpelling("C:/Data/./chat.jsonl", "win32")).toBe("c:\\Data\\chat.jsonl");
  for (const other of ["hf://datasets/A/b", "Qwen/Qwen3-8B", "https://example.com/A", "\\\\Server\\share\\a.jsonl"])
    expect(editorSpelling(other, "win32")).toBe(other);
  expect(editorSpelling("C:/Data", "linux")).toBe("C:/Data");
});

test("letter case tells two files apart only on Linux", () => {
  expect(isSamePath("C:/DATA/chat.jsonl", "c:\\data\\chat.jsonl", "win32")).toBe(true);
  expect(isSamePath("D:\\data\\chat.jsonl", "c:\\data\\chat.jsonl", "win32")).toBe(false);
  expect(isSamePath("/Data/a", "/data/a", "darwin")).toBe(true);
  expect(isSamePath("/Data/a", "/data/a", "linux")).toBe(false);
  expect(isSamePath(undefined, undefined)).toBe(false);
});
