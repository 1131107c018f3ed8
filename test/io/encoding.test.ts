import { expect, test } from "vitest";
import { decodeText } from "../../src/io/encoding";

test.each(["FROM ./modèle.gguf\n", "# 模型\nmodel: a\n"])(
  "%j reads the same in every form of Unicode",
  async (text) => {
    const little = Buffer.from(`\ufeff${text}`, "utf16le");
    for (const bytes of [Buffer.from(text), Buffer.from(`\ufeff${text}`), little, Buffer.from(little).swap16()])
      expect(await decodeText(bytes, { fatal: true })).toBe(text);
  },
);

test("another encoding is not guessed at", async () => {
  await expect(decodeText(Buffer.from("model: modèle", "latin1"), { fatal: true })).rejects.toThrow();
});
