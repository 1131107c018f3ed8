import fc from "fast-check";
import { expect, test } from "vitest";
import { differences } from "../../webview/pairs/differences";

const marked = (first, second) =>
  differences(first, second)?.map((side) => side.filter(({ isOwn }) => isOwn).map(({ text }) => text));

test("only the words that the other answer lacks are marked", () => {
  expect(marked("Use --soft to keep changes staged.", "Use --hard to keep changes.")).toEqual([
    ["soft", "staged"],
    ["hard"],
  ]);
});

test("Chinese is compared word by word", () => {
  expect(marked("我喜欢学习数学", "我喜欢学习历史")).toEqual([["数学"], ["历史"]]);
});

test("answers with little in common get no marks", () => {
  expect(marked("Paris is the capital.", "No idea, sorry!")).toBeUndefined();
  expect(
    marked("It is up to you and the task at hand.", "Go is fast, up there with C, and so the one to pick at work."),
  ).toBeUndefined();
});

test("the stretches spell each answer exactly", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b ", "  ", "\n", ".", "😀") });
  fc.assert(
    fc.property(text, text, (first, second) => {
      const texts = differences(first, second)?.map((side) => side.map((stretch) => stretch.text).join(""));
      fc.pre(texts !== undefined);
      expect(texts).toEqual([first, second]);
    }),
  );
});
