// Options that have no effect beside, or without, another one.
import type { Job } from "./job";
import { defaultOf } from "./parse-options";
import type { Problem } from "./problem";

type Options = Record<string, unknown>;

interface Rule {
  jobs: string[];
  options: string[];
  isUnused(options: Options): boolean;
  because: string;
}

const RULES: Rule[] = [
  {
    jobs: ["stats", "render", "check", "clean", "tokenize", "mix", "plan"],
    options: ["overflow"],
    isUnused: ({ maxLength, trainer, trainerConfig, overflow }) =>
      (maxLength ?? trainer ?? trainerConfig) === undefined && overflow !== "split",
    because: "no maximum length is set",
  },
  {
    jobs: ["stats"],
    options: ["template", "templateName", "variables", "trainOn"],
    isUnused: ({ noTemplate, dataPath }) => Boolean(noTemplate || dataPath),
    because: "contents are counted with no chat template",
  },
  {
    jobs: ["check", "clean", "mix"],
    options: ["overlapThreshold", "overlapNgram"],
    isUnused: ({ against }) => (against as string[]).length === 0,
    because: "no evaluation set is named",
  },
  {
    jobs: ["convert"],
    options: ["map"],
    isUnused: ({ to, where }) => to === "same" && !/tokens|turns/.test(String(where)),
    because: "the rows keep their shape",
  },
  {
    jobs: ["convert"],
    options: ["tokenizer", "template", "templateName", "variables", "trainOn"],
    isUnused: ({ where }) => !String(where).includes("tokens"),
    because: "no filter counts tokens",
  },
  {
    jobs: ["tokenize"],
    options: ["seed"],
    isUnused: ({ validation }) => !validation,
    because: "no validation split is drawn",
  },
  {
    jobs: ["mix"],
    options: ["keepColumns"],
    isUnused: ({ tokenize, pack }) => Boolean(tokenize || pack),
    because: "only token ids and sources are written",
  },
  {
    jobs: ["pairs"],
    options: ["negatives", "temperature", "maxNewTokens", "concurrency", "timeout", "retries"],
    isUnused: ({ server }) => server === undefined,
    because: "no server is asked",
  },
];

export function unusedOptions(job: Job, options: Options): Problem[] {
  const isSet = (name: string): boolean =>
    options[name] !== undefined &&
    options[name] !== defaultOf(job.options.shape[name]) &&
    !["{}", "[]"].includes(JSON.stringify(options[name]));
  return RULES.filter(({ jobs }) => jobs.includes(job.name)).flatMap(({ options: names, isUnused, because }) =>
    names
      .filter((name) => isSet(name) && isUnused(options))
      .map((name) => ({
        code: "unused-option",
        severity: "warning",
        message: `The option "${name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}" has no effect, because ${because}.`,
        at: { file: "" },
      })),
  );
}
