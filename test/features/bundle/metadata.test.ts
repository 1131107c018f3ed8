import { expect, test } from "vitest";
import { readMetadata, writeMetadata } from "../../../src/serving/bundle/metadata";
import { encodeFields } from "../../../src/serving/bundle/protobuf";
import { Region } from "../../../src/serving/bundle/region";

const task = (fields) => readMetadata(Region.of(encodeFields(fields)), "task");

test("a rewrite keeps unknown fields, also inside a message that it changes", () => {
  const old = task({ 2: 128, 5: "a", 6: "s", 17: { 1: { 2: "u", 9: "inner" }, 8: 7 }, 99: "outer" });
  expect(old.otherFields).toEqual(["vocab_size", "field 99"]);
  expect(writeMetadata({ ...old.settings, promptPrefixUser: "U" }, "task", old)).toEqual(
    encodeFields({ 2: 128, 5: "a", 6: "s", 8: { 2: "U" }, 17: { 1: { 2: "U", 9: "inner" }, 8: 7 }, 99: "outer" }),
  );
});

test("the affixes of a bundle from an early bundler are read, and stay in their old field", () => {
  const old = task({ 5: "a", 6: "s", 8: { 2: "<", 3: ">" } });
  expect(old.settings).toMatchObject({ promptPrefixUser: "<", promptSuffixUser: ">" });
  expect(writeMetadata({ ...old.settings, stopTokens: ["b"] }, "task", old)).toEqual(
    encodeFields({ 5: "b", 6: "s", 8: { 2: "<", 3: ">" } }),
  );
});

test("a start token given as text replaces one stored as an id", () => {
  const old = task({ 4: 2, 5: "a" });
  expect(old.settings.startToken).toEqual([2]);
  expect(writeMetadata({ ...old.settings, startToken: "s" }, "task", old)).toEqual(encodeFields({ 5: "a", 6: "s" }));
});
