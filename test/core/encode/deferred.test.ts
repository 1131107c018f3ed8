import { expect, it } from "vitest";
import { Deferred } from "../../../src/core/encode/deferred";
import { packagedTokenizer } from "../../support/files";
import { A, template, U } from "../checks/support";
import { load } from "../tokenizer/support";
import { encoderOf } from "./support";

const TEXTS = ["Plain words", " ", "\u0001\u0002", "ﷺ".repeat(40), "𓀀𓀁".repeat(40), "a b ".repeat(40)];

it.each(["qwen3", "llama2"])("what a deferred row is sure of is true of its tokens under %s", async (name) => {
  const tokenizer = await load(packagedTokenizer(name));
  for (const trainOn of ["assistant", "all"]) {
    const encoder = encoderOf(tokenizer, template({ end: "" }), { trainOn });
    for (const answer of [...TEXTS.map((text) => A(text)), A("Not trained", { weight: 0 })]) {
      const conversation = { kind: "conversation", messages: [U("q"), answer] };
      const [deferred, whole] = [true, false].map((defer) => encoder.encode(conversation, { defer }));
      expect(deferred).toBeInstanceOf(Deferred);
      expect([deferred.surelyFits(whole.ids.length - 1), deferred.surelyFits(10_000)]).toEqual([false, true]);
      if (answer.content === TEXTS[0]) expect(deferred.isSurelyTrained()).toBe(true);
      if (!whole.mask?.includes(1)) expect(deferred.isSurelyTrained()).toBe(false);
      expect(deferred.whole).toEqual(whole);
    }
  }
});
