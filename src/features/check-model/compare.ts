// Compares the served prompts with training's, and reports each cause of a difference once.
import type { ComparedToken, Comparison, ModelReport } from "../../contracts/check-model";
import { describePosition } from "../../contracts/errors";
import type { Control } from "../../contracts/job";
import { formatCount } from "../../contracts/wording";
import { firstDifference } from "../../core/encode/traits";
import { compareTokens } from "../../serving/compare-prompts";
import { type Findings, quote } from "../../serving/findings";
import { type Cause, causesOf, type Sides, USE_TRAINING_TOKENIZER } from "./differences";
import type { Prompt } from "./exported";
import type { Case } from "./training";

const MAX_SHOWN_ROWS = 5;
const MAX_CAUSES = 3;

interface Group {
  cause: Cause;
  cases: Set<Case>;
}

export type Serve = (given: Case) => Promise<Prompt | { refusal: string }>;
export type Compared = Pick<ModelReport, "num_probes" | "num_rows" | "num_different" | "comparisons">;

export const nothingCompared: Compared = { num_probes: 0, num_rows: 0, num_different: 0, comparisons: [] };

export async function comparePrompts(
  cases: Case[],
  serve: Serve,
  sides: Sides,
  findings: Findings,
  control: Control,
): Promise<Compared> {
  const compare = (a: number[], b: number[]): ComparedToken[] =>
    compareTokens({ ids: a, bytesOf: sides.training.tokenBytes }, { ids: b, bytesOf: sides.served.tokenBytes });
  const compared = { ...nothingCompared, comparisons: [] as Comparison[] };
  const hasRows = cases.some(({ at }) => at);
  const groups = new Map<string, Group>();
  const note = (found: Cause, given: Case): void => {
    // The user's rows show what training really held.
    const cause: Cause = given.isOptional && hasRows ? { ...found, severity: "warning" } : found;
    const key = [cause.code, cause.key ?? cause.message].join();
    const group = groups.get(key) ?? { cause, cases: new Set() };
    if (cause.severity === "error" && group.cause.severity !== "error") group.cause = cause;
    groups.set(key, { ...group, cases: group.cases.add(given) });
  };
  for (const [done, given] of cases.entries()) {
    control.signal.throwIfAborted();
    control.progress({ phase: "Comparing prompts", done, total: cases.length, unit: "steps" });
    const { name, at, prompt } = given;
    const served = await serve(given);
    compared[at ? "num_rows" : "num_probes"]++;
    if ("refusal" in served) {
      compared.num_different++;
      const message = `The runtime refuses a conversation that training takes: ${served.refusal.replace(/\.$/, "")}.`;
      note(
        { code: "prompt-refused", severity: given.isOptional ? "warning" : "error", message, fix: sides.templateFix },
        given,
      );
      continue;
    }
    const equal =
      served.ids.length >= prompt.ids.length &&
      firstDifference(served.ids, [...prompt.ids, ...(prompt.opening ?? [])]) < 0;
    if (!equal) compared.num_different++;
    if (!equal) for (const cause of causesOf(prompt, served, compare, sides)) note(cause, given);
    if (!at || (!equal && compared.comparisons.filter((shown) => shown.at).length < MAX_SHOWN_ROWS))
      compared.comparisons.push({ name, at, equal, tokens: compare(equal ? served.ids : prompt.ids, served.ids) });
  }
  report([...groups.values()], compared, findings);
  return compared;
}

/** Two unlike templates differ in countless places, so of each code only the commonest causes are named. */
function report(groups: Group[], compared: Compared, findings: Findings): void {
  const isError = ({ cause }: Group): number => Number(cause.severity === "error");
  const sorted = groups.toSorted((a, b) => isError(b) - isError(a) || b.cases.size - a.cases.size);
  for (const code of new Set(sorted.map(({ cause }) => cause.code))) {
    const alike = sorted.filter(({ cause }) => cause.code === code);
    for (const [place, { cause, cases }] of alike.slice(0, MAX_CAUSES).entries()) {
      const numLeft = place === MAX_CAUSES - 1 ? alike.length - MAX_CAUSES : 0;
      const rest =
        numLeft > 0 ? ` ${formatCount(numLeft, "more difference is", "more differences are")} not listed.` : "";
      const message = `${cause.message} ${whereSeen([...cases], compared)}${rest}`;
      findings[cause.severity === "error" ? "error" : "warn"](code, message, cause.fix);
    }
  }
}

function whereSeen(cases: Case[], { num_probes, num_rows }: Compared): string {
  const [probes, rows] = [cases.filter(({ at }) => !at), cases.flatMap(({ at }) => at ?? [])];
  const places = [
    probes.length === num_probes
      ? "every probe"
      : `the probe${probes.length > 1 ? "s" : ""} ${probes.map(({ name }) => `"${name}"`).join(", ")}`,
    rows.length > 0 && `${rows.length} of ${formatCount(num_rows, "row")}, first ${describePosition(rows[0])}`,
  ];
  return `It shows on ${places
    .slice(probes.length > 0 ? 0 : 1)
    .filter(Boolean)
    .join(" and on ")}.`;
}

/** Also the tokens that no compared prompt holds: the model may write any of them. */
export function compareVocabularies({ training, served }: Sides, findings: Findings): void {
  const differing: number[] = [];
  for (let id = 0; id < training.info.vocab_size; id++) {
    const token = training.idToToken(id);
    if (token === undefined || token === served.idToToken(id)) continue;
    // Converters leave out the tokens that the weights have no row for, as Gemma 3's for images.
    if (id >= served.info.vocab_size && isForMedia(token)) continue;
    if (Buffer.compare(training.tokenBytes(id), served.tokenBytes(id)) !== 0) differing.push(id);
  }
  if (differing.length === 0) return;
  const [id] = differing;
  const own = served.idToToken(id);
  const example = `id ${id} is ${quote(training.idToToken(id) ?? "")} in training, and ${own === undefined ? "missing" : quote(own)} here`;
  findings.error(
    "ids-differ",
    `The vocabulary differs from training's in ${formatCount(differing.length, "token")}: ${example}.`,
    USE_TRAINING_TOKENIZER,
  );
}

export const isForMedia = (token: string): boolean => /^<.*(image|audio|video).*>$/i.test(token);
