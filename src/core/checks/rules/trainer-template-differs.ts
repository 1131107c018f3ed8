import { trainerLabel } from "../../../contracts/trainer-names";
import { firstDifference } from "../../encode/traits";
import { cached, defineRule, type Model, quote } from "../rule";
import { boundaryKey } from "./prompt-not-prefix";

const MOST_REMEMBERED = 100_000;
const checkedKinds = cached((_: Model) => new Set<string>());

export default defineRule({
  code: "trainer-template-differs",
  rank: 165,
  severity: "warning",
  needsTrainer: true,
  summary: "The trainer writes prompts otherwise than the model's own chat template",
  why: "Served with its own template, the model gets prompts that it was not trained on.",
  fix: "Train with the model's own template, or serve the model with the trainer's.",
  encoded({ example, encoded, model }, report) {
    const { served, encoder, tokenizer } = model;
    if (!served?.hasTemplate || !encoder.trainer || example.kind !== "conversation") return;
    if (encoded.ids.length === 0) return;
    const turn = example.messages.findLastIndex(({ role }) => role === "assistant");
    const checked = checkedKinds(model);
    const key = turn < 1 ? undefined : boundaryKey(example, turn);
    if (key === undefined || checked.has(key) || checked.size >= MOST_REMEMBERED) return;
    checked.add(key);
    const prompt = served.encode({ ...example, messages: example.messages.slice(0, turn) }, { generationPrompt: true });
    const whole = served.encode(example);
    if ("problem" in prompt || "problem" in whole) return;
    const at = firstDifference(prompt.ids, encoded.ids);
    // Where the model's template departs from its own prompt, the trainer is not the cause.
    if (at < 0 || (whole.ids[at] === encoded.ids[at] && firstDifference(prompt.ids, whole.ids) === at)) return;
    const [own, trained] = [
      served.tokenizer.decode(prompt.ids.subarray(at, at + 12)),
      encoded.ids.subarray(at, at + 12),
    ];
    report({
      what: `At token ${at + 1}, ${trainerLabel(encoder.trainer.info)} writes ${quote(tokenizer.decode(trained))} where the model's template writes ${quote(own)}.`,
      once: true,
    });
  },
});
