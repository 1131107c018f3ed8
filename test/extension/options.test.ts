import { expect, test } from "vitest";
import type { Job } from "../../src/contracts/job";
import { jobs } from "../../src/contracts/jobs";
import { tokenizeJob } from "../../src/contracts/prepare";
import { readCount, readDecimal } from "../../src/contracts/typed-numbers";
import { Memory } from "../../src/extension/memory";
import { Choices } from "../../src/extension/options/choices";
import { type Field, fieldsOf, readTyped, typedForm } from "../../src/extension/options/fields";

const allFields = jobs.flatMap((job: Job) => fieldsOf(job.options.shape));
const fieldOf = (name: string): Field =>
  fieldsOf(tokenizeJob.options.shape).find((field) => field.name === name) as Field;

test("a count may have separators or a k, and nothing else counts as one", () => {
  expect(["2048", " 2,048 ", "2 048", "2k", "2K", "0.5k"].map(readCount)).toEqual([2048, 2048, 2048, 2048, 2048, 512]);
  expect(["10M", "1.1m", "2B"].map(readCount)).toEqual([10_000_000, 1_100_000, 2_000_000_000]);
  expect(["", "-5", "1.5", "2,5", "0.3k", "long"].map(readCount)).toEqual(Array(6).fill(undefined));
});

test("a share may be a percentage", () => {
  expect(["10%", "0.1", ".1", "1e-1", "0.7 %", "ten"].map(readDecimal)).toEqual([0.1, 0.1, 0.1, 0.1, 0.007, undefined]);
});

test("every job reads a maximum length of 2k alike", () => {
  const lengths = allFields.filter(({ name }) => name === "maxLength");
  expect(lengths.length).toBeGreaterThan(5);
  for (const field of lengths) expect(readTyped(field, "2k")).toEqual({ value: 2048 });
});

test("a value out of bounds is refused in plain words, with the bounds", () => {
  const fault = "Type a share, such as 5% or 0.05: at least 0% and at most 50%.";
  expect(readTyped(fieldOf("validation"), "5")).toEqual({ fault });
  expect(readTyped(fieldOf("maxLength"), "0")).toEqual({ fault: "Type a whole number: more than 0." });
});

test("the default of every typed option reads back as it is shown", () => {
  const typed = allFields.filter(
    ({ kind, container, preset }) => !/switch|choice/.test(kind) && !container && preset !== undefined,
  );
  expect(typed.length).toBeGreaterThan(20);
  for (const field of typed)
    expect(readTyped(field, typedForm(field, field.preset)), field.name).toEqual({ value: field.preset });
});

test("no option is described by a flag, and no job has two options of one name", () => {
  expect(allFields.filter(({ description }) => /--\w/.test(description))).toEqual([]);
  for (const job of jobs as readonly Job[]) {
    // One of these two is hidden.
    const labels = fieldsOf(job.options.shape).flatMap(({ name, label }) => (name === "validation" ? [] : label));
    expect(labels, job.name).toEqual([...new Set(labels)]);
  }
});

test("choices are remembered, and one lapses when the setting that it replaced changes", async () => {
  const state = new Map<string, string>();
  const memory = new Memory({
    keys: () => [...state.keys()],
    get: (key: string) => JSON.parse(state.get(key) ?? "null") ?? undefined,
    update: async (key, value) => void state.set(key, JSON.stringify(value ?? null)),
  });
  await new Choices(memory, "a", { tokenizer: "old", maxLength: 8 }).change({
    tokenizer: "other",
    maxLength: undefined,
    pack: true,
  });
  expect(new Choices(memory, "a", { tokenizer: "old", maxLength: 8 }).values).toEqual({
    tokenizer: "other",
    pack: true,
  });
  expect(new Choices(memory, "a", { tokenizer: "new", maxLength: 8 }).values).toEqual({ tokenizer: "new", pack: true });
});
