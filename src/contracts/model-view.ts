// The words for an exported model that the terminal and the editor share, and the messages of its view. No zod here.
import type { ModelReport } from "./check-model";
import type { Position } from "./problem";
import { formatCount, formatNumber } from "./wording";

export const GGUF_VIEW_TYPE = "tokenloom.gguf";

export interface ModelRequests {
  check(): ModelReport;
  /** Asks for an option of the job, or with no name shows them all. */
  choose(option?: string): void;
  askKey(): void;
  /** Checks the files alone again. */
  forget(): void;
  open(at: Position): void;
}

/** The model is there to be checked, or to be checked again. */
export interface ModelEvent {
  model: string;
  name: string;
}

export const MODEL_KINDS: Record<ModelReport["kind"], string> = {
  folder: "model folder",
  adapter: "adapter",
  gguf: "GGUF file",
  modelfile: "Modelfile",
  bundle: "bundle",
};

const tokenText = ({ id, token }: { id: number; token: string }): string => `${token} (${id})`;

/** `2 errors and 1 warning`, or nothing. */
export function countFindings({ num_errors, num_warnings }: ModelReport): string {
  return [num_errors > 0 && formatCount(num_errors, "error"), num_warnings > 0 && formatCount(num_warnings, "warning")]
    .filter(Boolean)
    .join(" and ");
}

/** What was compared with what, or that nothing was. */
export function describeComparison({ num_probes, num_rows, num_different, trained_as, server }: ModelReport): string {
  const total = num_probes + num_rows;
  if (total === 0)
    return trained_as ? "No prompt was compared with training's." : "It was checked alone, and not against training.";
  const whose = server ? `${server.runtime}'s prompts` : "The prompts";
  const against = trained_as
    ? `training's (${trained_as.split(/[\\/]/).findLast(Boolean)})`
    : "those of the model's own template";
  const cases = [formatCount(num_probes, "probe"), num_rows > 0 && formatCount(num_rows, "row")]
    .filter(Boolean)
    .join(" and ");
  return num_different === 0
    ? `${whose} equal ${against} on ${cases}.`
    : `${whose} differ from ${against} on ${formatNumber(num_different)} of ${cases}.`;
}

/** Each fact's name and value. */
export function describeModel(report: ModelReport): [string, string][] {
  const { tokenizer, embedding_rows, turn_end, server } = report;
  const bos = tokenizer?.named.bos_token;
  const facts = {
    Architecture: report.architecture,
    Tokenizer: tokenizer && `${tokenizer.description}, ${formatCount(tokenizer.vocab_size, "token")}`,
    Embedding: embedding_rows !== undefined && formatCount(embedding_rows, "row"),
    "Put before a prompt": tokenizer?.adds_bos && bos && tokenText(bos),
    "A reply ends in": turn_end && tokenText(turn_end),
    ...Object.fromEntries(
      report.stops.map(({ runtime, tokens, strings }) => [
        `${runtime} stops at`,
        [...tokens.map(tokenText), ...strings.map((text) => JSON.stringify(text))].join(", ") || "nothing",
      ]),
    ),
    Server:
      server && [server.runtime, server.version, server.model && `with ${server.model}`].filter(Boolean).join(" "),
  };
  return Object.entries(facts).flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : []));
}
