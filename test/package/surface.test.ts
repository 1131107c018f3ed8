import { expect, test } from "vitest";
import { currentSurface, promisedSurface } from "./surface.mjs";

const lacking = (wanted, from) => wanted.filter((line) => !from.includes(line));

/** A job may come to need fewer options. */
function needsNoMore(promise, current) {
  const [, start, options] = /^(\S+ requires )(.*)/.exec(promise) ?? [];
  const now = current.find((line) => line.startsWith(start))?.slice(start.length);
  return now === "nothing" || Boolean(now?.split(", ").every((option) => options.split(", ").includes(option)));
}

test("every flag, key, command, setting and export that was released is still there", () => {
  const current = currentSurface();
  expect(lacking(promisedSurface(), current).filter((line) => !needsNoMore(line, current))).toEqual([]);
});

test("what is new has been promised on purpose, with node test/package/surface.mjs", () => {
  expect(lacking(currentSurface(), promisedSurface())).toEqual([]);
});
