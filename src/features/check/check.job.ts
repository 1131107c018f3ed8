import type { checkJob, Finding } from "../../contracts/check";
import { ALL_CODES } from "../../contracts/check-codes";
import { ProblemLog } from "../../contracts/problem-log";
import { repeatCode, repeatFinding } from "../../core/checks/repeats/findings";
import { openInput } from "../../pass/input";
import type { JobHandler } from "../../worker/context";
import { type ScanRequest, scan } from "./scan";

export const run: JobHandler<typeof checkJob> = async (options, context) => {
  const { only, ignore, maxProblems } = options;
  const codes = new Set((only.length > 0 ? only : ALL_CODES).filter((code) => !ignore.includes(code)));
  const log = new ProblemLog(maxProblems);
  let numErrors = 0;
  const onChunk: ScanRequest["onChunk"] = (chunk, origin) => {
    log.absorb(chunk, origin);
    numErrors += chunk.numErrors;
  };
  const dataset = await openInput(options, context);
  const { shape, tokenizer, numSkipped, once, places, repeats } = await scan(
    { dataset, codes, onChunk },
    options,
    context,
  );
  const { counts } = log;
  for (let index = 0; repeats && index < places.numRows; index++) {
    const code = repeatCode(repeats, index, codes);
    if (code && maxProblems > 0 && counts[code] >= maxProblems) counts[code]++;
    else if (code) log.add(repeatFinding(repeats, index, places));
  }
  for (const { code, severity } of once) {
    counts[code] = (counts[code] ?? 0) + 1;
    if (severity === "error") numErrors++;
  }
  return {
    num_instances: places.numRows - numSkipped,
    num_skipped: numSkipped,
    num_errors: numErrors,
    num_warnings: Object.values(counts).reduce((sum, count) => sum + count, -numErrors) || 0,
    shape: shape.name,
    tokenizer,
    counts: Object.fromEntries(ALL_CODES.flatMap((code) => (counts[code] ? [[code, counts[code]]] : []))),
    problems: [...once, ...(log.problems as Finding[])].sort((a, b) => (a.at.row ?? 0) - (b.at.row ?? 0)),
  };
};
