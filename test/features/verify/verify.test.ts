import { beforeAll, expect, it } from "vitest";
import { verifyJob } from "../../../src/contracts/verify";
import { chat, dataFile, render } from "../../core/trainers/support";
import { chatRows } from "../../support/chat";
import { runJobHere } from "../../support/job";

const verify = async (options: object, saved: object[]) =>
  (await runJobHere(verifyJob, { ...options, tokenized: dataFile(saved) })).result;
const countsOf = (result) => [result.num_equal, result.num_different, result.num_missing, result.num_extra];
const savedOf = async (options: object) =>
  (await render(options)).lines.map(({ input_ids, assistant_mask }) => ({
    input_ids,
    labels: input_ids.map((id, at) => (assistant_mask[at] ? id : -100)),
  }));

let options: object;
let saved: { input_ids: number[]; labels: number[] }[];

beforeAll(async () => {
  options = { data: dataFile([...chatRows(30), ...chatRows(1)]) };
  saved = await savedOf(options);
});

it("finds rows equal in any order, padded or packed", async () => {
  expect(countsOf(await verify(options, saved.toReversed()))).toEqual([31, 0, 0, 0]);
  const padded = saved.map(({ input_ids, labels }) => ({
    input_ids: [0, 0, ...input_ids],
    labels: [-100, -100, ...labels],
    attention_mask: [0, 0, ...input_ids.map(() => 1)],
  }));
  expect(countsOf(await verify(options, padded))).toEqual([31, 0, 0, 0]);
  const packed = {
    input_ids: saved.flatMap(({ input_ids }) => input_ids),
    labels: saved.flatMap(({ labels }) => labels),
    seq_lengths: saved.map(({ labels }) => labels.length),
  };
  expect(countsOf(await verify(options, [packed]))).toEqual([31, 0, 0, 0]);
});

it("tells a changed id, a changed label, a lost row and a lost duplicate apart", async () => {
  const changed = structuredClone(saved);
  changed[3].input_ids[5] = 42;
  changed[7].labels[changed[7].labels.length - 2] = -100;
  const result = await verify(options, changed.filter((_, row) => row !== 10 && row !== 30).reverse());
  expect(countsOf(result)).toEqual([27, 2, 2, 0]);
  expect(result.problems.map(({ code, at }) => `${code} ${at.line}`)).toEqual([
    "ids-differ 4",
    "labels-differ 8",
    "row-not-saved 11",
    "row-not-saved 31",
  ]);
  expect(result.problems[0].message).toMatch(/^At token 6, after "<\|im_start\|>" "user".* \(from id 42\)/);
  expect(result.problems[1].message).toContain('"<|im_end|>" is trained, and the trainer saved it as not trained');
});

it("pairs each row with its own when the trainer's template differs in all of them", async () => {
  const others = saved.map(({ input_ids, labels }) => ({
    input_ids: [7, 8, 9, ...input_ids],
    labels: [-100, -100, -100, ...labels],
  }));
  const result = await verify(options, others.slice(0, 30).reverse());
  expect(countsOf(result)).toEqual([0, 30, 1, 0]);
  expect(result.problems[4].message).toContain("saved as row 26.");
});

it("reports a saved row that it did not predict, and a cut at another length", async () => {
  expect(countsOf(await verify(options, [...saved, { input_ids: [1, 2, 3], labels: [1, 2, 3] }]))).toEqual([
    31, 0, 0, 1,
  ]);
  const { problems } = await verify({ ...options, maxLength: 20 }, saved);
  expect(problems[0].message).toContain("Tokenloom predicts the end");
});

it("compares ids alone where no labels were saved, and refuses rows with no ids", async () => {
  expect(
    await verify(
      options,
      saved.map(({ input_ids }) => ({ input_ids })),
    ),
  ).toMatchObject({ num_equal: 31, labels_compared: false });
  await expect(verify(options, [chat("a", "b")])).rejects.toThrow(/no token ids.*messages/);
});

it("reads pairs as whole sides, and as a prompt with two answers before the cut", async () => {
  const pairs = {
    trainer: "trl",
    data: dataFile([{ prompt: "The sky is", chosen: " blue all day", rejected: " green" }]),
  };
  const [chosen, rejected] = await savedOf(pairs);
  const sides = {
    chosen_input_ids: chosen.input_ids,
    chosen_labels: chosen.labels,
    rejected_input_ids: rejected.input_ids,
    rejected_labels: rejected.labels,
  };
  expect(countsOf(await verify(pairs, [sides]))).toEqual([1, 0, 0, 0]);
  const parts = {
    prompt_ids: chosen.input_ids.slice(0, 3),
    chosen_ids: chosen.input_ids.slice(3),
    rejected_ids: rejected.input_ids.slice(3),
  };
  expect(countsOf(await verify({ ...pairs, maxLength: 4 }, [parts]))).toEqual([1, 0, 0, 0]);
  const { problems } = await verify(pairs, [{ ...parts, rejected_ids: parts.chosen_ids }]);
  expect(problems[0].message).toMatch(/^On the rejected side: At token 4/);
});
