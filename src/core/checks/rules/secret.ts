import { pathOfSteps } from "../edits";
import { defineRule } from "../rule";
import { redactions, secretsIn } from "../secrets";

export default defineRule({
  code: "secret",
  rank: 92,
  severity: "warning",
  summary: "The row holds an API key or a private key",
  why: "A model can learn it and repeat it, and whoever gets the data has it.",
  fix: "Revoke the key, and redact it.",
  record({ value }, report) {
    const secrets = secretsIn(value);
    if (secrets.length === 0) return;
    const places = secrets.map(({ steps }) => ({ path: pathOfSteps(steps) }));
    const what = `The row holds ${[...new Set(secrets.map(({ name }) => name))].join(" and ")}.`;
    report({ what, place: places[0], places });
  },
  repairs: "Puts [REDACTED] in its place, in every column.",
  repair: ({ value }) => redactions(value),
});
