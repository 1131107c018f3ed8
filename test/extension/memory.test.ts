import { expect, test } from "vitest";
import { Memory } from "../../src/extension/memory";

function memoryOf(state: Record<string, unknown>): Memory {
  return new Memory({
    keys: () => [],
    get: (key: string) => state[key],
    update: async (key, value) => void Object.assign(state, { [key]: value }),
  });
}

test("a value is stored with its format version, and forgotten by undefined", async () => {
  const state = {};
  await memoryOf(state).set("tokenizer", null);
  expect(state).toEqual({ tokenizer: { format_version: 1, value: null } });
  await memoryOf(state).set("tokenizer", undefined);
  expect(state).toEqual({});
});

test("format 1 is read, and a value of a later format is not there", () => {
  const memory = memoryOf({
    now: { format_version: 1, value: { maxLength: 2048 } },
    later: { format_version: 2, value: { maxLength: "2k" } },
  });
  expect([memory.get("now"), memory.get("later")]).toEqual([{ maxLength: 2048 }, undefined]);
});
