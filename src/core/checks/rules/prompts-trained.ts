import { trainerLabel } from "../../../contracts/trainer-names";
import { defineRule } from "../rule";

export default defineRule({
  code: "prompts-trained",
  rank: 155,
  severity: "warning",
  needsTrainer: true,
  summary: "The trainer trains on the prompts, because no key says otherwise",
  why: "The model learns to write the user's turns too, and long prompts outweigh the answers.",
  fix: "Set the key that masks the prompts, or set it to false to say that this is meant.",
  encoded({ example, encoded: { mask }, model: { encoder } }, report) {
    const { trainer } = encoder;
    if (!trainer?.plan.masksPromptsWith || example.kind === "text" || example.kind === "tokenized") return;
    if (!mask?.length || mask.includes(0)) return;
    const { key, value } = trainer.plan.masksPromptsWith;
    report({
      what: `${trainerLabel(trainer.info)} trains on every token of these rows by default, the prompts too.`,
      fix: `To train on the answers alone, set ${key} to ${value}. If this is meant, write the key out with its default.`,
      action: { kind: "set-option", option: "trainerSet", value: { [key]: value } },
      once: true,
    });
  },
});
