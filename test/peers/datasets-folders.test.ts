import { join } from "node:path";
import { expect, test } from "vitest";
import { readAll } from "../core/datasets/support";
import folders from "../io/folders.json";
import { scratchFolder } from "../support/files";
import { askPeer } from "./support";

test("folders give the rows that load_dataset gives, and are refused where it refuses", async () => {
  const [folder, cases] = [scratchFolder(), Object.values(folders)];
  const expected = await askPeer(join(import.meta.dirname, "datasets/folders.py"), { folder, cases });
  expect(expected).toEqual(cases.map(({ reads = null }) => reads));
  for (const [index, { config, split }] of cases.entries()) {
    const rows = await readAll(join(folder, `f${index}`), { config, split }).catch(() => undefined);
    expect(rows?.values.map(({ text }) => text) ?? null).toEqual(expected[index]);
  }
});
