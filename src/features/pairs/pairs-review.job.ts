import type { PairFilter, pairsReviewJob } from "../../contracts/pairs";
import { makeFolder } from "../../io/folders";
import type { JobHandler } from "../../worker/context";
import { type Build, buildPairs, decisionsPathOf, openInputs } from "./build";
import { type Decisions, readDecisions, recordDecision } from "./decisions";
import { entriesBehind, showPair } from "./review";

/** The list stays as it was when it was opened, so that a decision moves no pair under the reviewer. */
interface Walk {
  entries: number[];
  decisions: Decisions;
  numDecided: number;
}

let held: { key: string; build: Build; walk?: Walk } | undefined;

function startWalk(build: Build, filter: PairFilter, decisions: Decisions): Walk {
  const entries = entriesBehind(filter, build, decisions);
  const decided = decisions.size === 0 ? [] : entries.filter((entry) => decisions.has(build.table.idOf(entry)));
  return { entries, decisions, numDecided: decided.length };
}

export const run: JobHandler<typeof pairsReviewJob> = async ({ build: options, filter, index, decide }, context) => {
  const listsDropped = Boolean(options.maxComparisons) && filter.kind === "dropped" && filter.reason !== "review";
  const key = JSON.stringify([options, listsDropped]);
  if (held?.key !== key) {
    // The spool outlives this call, and so the job's scratch folder.
    const { cacheFolder } = context.environment;
    await makeFolder(cacheFolder);
    const inputs = await openInputs(options, context);
    const build = await buildPairs(inputs, options, context, {
      spoolFolder: cacheFolder,
      isOffline: true,
      listsDropped,
    });
    held?.build.comparisons.spool.close();
    held = { key, build };
  }
  const { build } = held;
  const path = decisionsPathOf(options);
  if (index === undefined || !held.walk) held.walk = startWalk(build, filter, await readDecisions(path));
  const { walk } = held;
  const { entries, decisions } = walk;

  if (decide) {
    recordDecision(path, decide.id, decide.decision);
    walk.numDecided += Number(decide.decision !== null) - Number(decisions.has(decide.id));
    if (decide.decision === null) decisions.delete(decide.id);
    else decisions.set(decide.id, decide.decision);
  }
  const wanted = index ?? entries.findIndex((entry) => !decisions.has(build.table.idOf(entry)));
  const shown = Math.max(0, Math.min(wanted, entries.length - 1));
  const pair = entries.length > 0 ? showPair(build.comparisons, entries[shown], decisions) : undefined;
  return { index: shown, total: entries.length, numDecided: walk.numDecided, pair };
};
