import { readFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { writePieces } from "../../src/io/file-writer";
import { scratchFolder } from "../support/files";

const MB = 1 << 20;

function* pieces() {
  const shared = Buffer.alloc(MB);
  for (let index = 0; index < 10; index++) yield shared.fill(index);
}

async function failFirstFlush(code) {
  const file = await open(import.meta.filename);
  await file.close();
  return vi
    .spyOn(Object.getPrototypeOf(file), "datasync")
    .mockRejectedValueOnce(Object.assign(new Error(code), { code }));
}

afterEach(() => vi.restoreAllMocks());

test("pieces that share a buffer are all written, also on a mount that cannot flush", async () => {
  const [path, flush] = [join(scratchFolder(), "out"), await failFirstFlush("ENOTSUP")];
  await writePieces(path, pieces());
  expect(flush).toHaveBeenCalled();
  expect(readFileSync(path).equals(Buffer.concat(Array.from(pieces(), (piece) => Buffer.from(piece))))).toBe(true);
});

test("a write that an early flush finds lost fails the file, though later flushes would succeed", async () => {
  await failFirstFlush("EIO");
  await expect(writePieces(join(scratchFolder(), "out"), pieces())).rejects.toThrow("EIO");
});
