// A phone bundle's own checks, in the report of any exported model.
import { statSync } from "node:fs";
import type { Encoder } from "../../core/encode/encoder";
import { contentsOf } from "../../core/records/content";
import type { Folders } from "../../core/tokenizer/load";
import { identify } from "../../serving/bundle/identify";
import { inspectBundle } from "../../serving/bundle/inspect";
import { Region } from "../../serving/bundle/region";
import { trainingOf } from "../../serving/bundle/training";
import type { Findings } from "../../serving/findings";
import { nothingCompared } from "./compare";
import type { Examined } from "./examine";
import { ONE_TURN } from "./probes";
import type { Case } from "./training";

export async function isBundle(path: string): Promise<boolean> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
  return (
    /\.(task|litertlm)$/i.test(path) ||
    Region.withFiles(async (open) => ["zip", "litertlm"].includes(identify(open(path))))
  );
}

export async function checkBundle(
  path: string,
  encoder: Encoder | undefined,
  rows: Case[],
  folders: Folders,
  findings: Findings,
): Promise<Examined> {
  const reference = {
    training: encoder && trainingOf(encoder),
    tokenizer: encoder?.tokenizer,
    prompt: contentsOf(ONE_TURN)[0],
    texts: rows.length > 0 ? rows.flatMap(({ conversation }) => contentsOf(conversation)) : undefined,
  };
  const report = await Region.withFiles((open) => inspectBundle(open(path), reference, folders));
  const { prompt_comparison: compared, stop_tokens, stop_token_ids } = report;
  const changesReplies = ["prompt-differs", "turn-end-not-stop"];
  findings.add(
    ...report.problems.map((problem) =>
      changesReplies.includes(problem.code) ? { ...problem, severity: "error" as const } : problem,
    ),
  );
  const stops = stop_tokens.map((token, place) => ({ token, ids: stop_token_ids[place] ?? [] }));
  const tokens = compared?.tokens.map(({ seen_by, ...token }) => ({
    ...token,
    seen_by: seen_by === "device" ? ("served" as const) : seen_by,
  }));
  return {
    kind: "bundle",
    embedding_rows: report.model?.num_logits ?? undefined,
    stops: [
      {
        runtime: report.format === "task" ? "MediaPipe" : "LiteRT-LM",
        tokens: stops.flatMap(({ token, ids }) => (ids.length === 1 ? [{ id: ids[0], token }] : [])),
        strings: stops.flatMap(({ token, ids }) => (ids.length === 1 ? [] : [token])),
      },
    ],
    ...nothingCompared,
    ...(compared &&
      tokens && {
        num_probes: 1,
        num_different: compared.equal ? 0 : 1,
        comparisons: [{ name: "one turn", equal: compared.equal, tokens }],
      }),
  };
}
