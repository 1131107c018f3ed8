import { expect, test } from "vitest";
import { currentSurface, promisedSurface } from "./surface.mjs";

const lacking = (wanted, from) => wanted.filter((line) => !from.includes(line));

test("every flag, key, command, setting and export that was released is still there", () => {
  expect(lacking(promisedSurface(), currentSurface())).toEqual([]);
});

test("what is new has been promised on purpose, with node test/package/surface.mjs", () => {
  expect(lacking(currentSurface(), promisedSurface())).toEqual([]);
});
