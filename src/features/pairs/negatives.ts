// Adds a server's generations to a build: from the journal where it has them, else by asking.
import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import { InputError, setOption } from "../../contracts/errors";
import type { PairsOptions, PairsReport } from "../../contracts/pairs";
import type { ProblemLog } from "../../contracts/problem-log";
import { answerOf, isCutOff, wasInterrupted } from "../../core/comparisons/generations";
import { promptIn } from "../../core/comparisons/pair";
import type { Message } from "../../core/records/record";
import { stringifyJson } from "../../json/stringify";
import { type ChatRequest, GenerationServer } from "../../remote/generation";
import type { JobContext } from "../../worker/context";
import type { Comparisons } from "./comparisons";
import { type EntryRules, EntryWriter } from "./entries";
import { generatedTurn } from "./generated-turn";
import { Groups } from "./groups";
import { referencesOf } from "./join";
import { addToJournal, type Generation, readJournal, requestKey } from "./journal";
import { Reason } from "./table";

/** So many failures with no answer between them mean that the server is at fault, and not the prompts. */
const MOST_FAILURES_IN_A_ROW = 8;

interface Request {
  /** An entry with the prompt. */
  reference: number;
  /** Which of the prompt's generations this is, from 0. */
  sample: number;
}

interface Setup extends PairsOptions {
  server: string;
  rules: EntryRules;
  log: ProblemLog;
  isOffline: boolean;
}

/** It has no data file's extension, so that the output's folder still loads as a dataset. */
const journalPathOf = (out: string): string => `${resolve(out)}.generations`;

class Negatives {
  /** The requests that have no generation yet, by key. */
  readonly pending = new Map<string, Request>();
  readonly numRequests: number;
  readonly journal: string;
  private readonly writer: EntryWriter;

  constructor(
    private readonly comparisons: Comparisons,
    private readonly setup: Setup,
    readonly model: string,
  ) {
    this.journal = journalPathOf(setup.out);
    this.writer = new EntryWriter(setup.rules);
    const groups = new Groups(comparisons.table);
    for (let group = 0; group < groups.size; group++) {
      const [reference] = referencesOf(comparisons.table, groups, group);
      for (let sample = 0; reference !== undefined && sample < setup.negatives; sample++) {
        this.pending.set(requestKey(stringifyJson(this.bodyOf({ reference, sample }))), { reference, sample });
      }
    }
    this.numRequests = this.pending.size;
  }

  /** Journals name a request by this, so its keys and their order are part of their format. */
  bodyOf({ reference, sample }: Request, { prompt, context } = this.comparisons.promptOf(reference)): ChatRequest {
    const { temperature, maxNewTokens, seed } = this.setup;
    const messages = promptIn("conversational", prompt) as Message[];
    return { model: this.model, messages, ...context, temperature, max_tokens: maxNewTokens, seed: seed + sample };
  }

  /** Enters a request's generation, or its failure, in the table. */
  settle(key: string, generation: Generation | undefined): void {
    const { reference, sample } = this.pending.get(key) as Request;
    this.pending.delete(key);
    const item = {
      kind: "generation" as const,
      prompt: "",
      answer: generation ? answerOf(generation.text, generation.fields) : "",
      model: this.model,
      isCutOff: isCutOff(generation?.finishReason),
    };
    this.writer.addRow([item], { file: this.journal, row: sample + 1 });
    this.comparisons.add(this.writer.take());
    const { columns, size } = this.comparisons.table;
    columns.promptKey[size - 1] = columns.promptKey[reference];
    columns.promptKey2[size - 1] = columns.promptKey2[reference];
    if (!generation) columns.reason[size - 1] = Reason["generation-failed"];
  }
}

/** Gives the number of generations. A failed request is not journalled, so the next run asks again. */
async function ask(negatives: Negatives, comparisons: Comparisons, setup: Setup, context: JobContext): Promise<number> {
  const stop = new AbortController();
  const server = serverOf(setup, context, AbortSignal.any([context.signal, stop.signal]));
  const total = negatives.pending.size;
  const queue = [...negatives.pending].values();
  const failures: { request: Request; message: string }[] = [];
  let [numGenerated, numInARow] = [0, 0];
  const giveUp = (): InputError =>
    new InputError({
      code: "generation-failed",
      message: `The server gives no generations. ${failures.at(-1)?.message}`,
      fix: "Check the server, and run this again: no finished request is sent twice.",
      at: { file: setup.server },
    });
  const report = (): void =>
    context.progress({ phase: `Asking ${negatives.model}`, done: numGenerated + failures.length, total, unit: "rows" });

  /** Servers word a refusal in many ways. One that also refuses a prompt of one word refuses the request's settings. */
  const tryShortPrompt = async (request: Request): Promise<void> => {
    const completion = await server.complete(negatives.bodyOf(request, { prompt: "Hello" }));
    if ("failure" in completion && completion.isRefusal) {
      throw new InputError({
        code: "generation-failed",
        message: `The server refuses these requests, whatever their prompt. ${completion.failure}`,
        fix: "Check the model's name, the longest generation and the temperature.",
        action: setOption("model"),
        at: { file: setup.server },
      });
    }
  };
  let shortPromptTried: Promise<void> | undefined;

  const work = async (): Promise<void> => {
    for (const [key, request] of queue) {
      const completion = await server.complete(negatives.bodyOf(request));
      if ("failure" in completion) {
        failures.push({ request, message: completion.failure });
        negatives.settle(key, undefined);
        // Prompts that are too long often stand together, and must not end every run at the same place.
        if (!completion.isRefusal && ++numInARow >= MOST_FAILURES_IN_A_ROW) throw giveUp();
        if (numGenerated === 0 && failures.length >= MOST_FAILURES_IN_A_ROW) {
          shortPromptTried ??= tryShortPrompt(request);
          await shortPromptTried;
        }
      } else {
        const { chosen, ...prompt } = comparisons.pairOf(request.reference);
        const { finishReason } = completion;
        const generation = { ...generatedTurn(completion, chosen), finishReason, model: negatives.model };
        if (!wasInterrupted(finishReason)) addToJournal(negatives.journal, key, prompt, generation);
        negatives.settle(key, generation);
        numGenerated++;
        numInARow = 0;
      }
      report();
    }
  };
  report();
  await Promise.all(Array.from({ length: Math.min(setup.concurrency, total) }, work)).finally(() => stop.abort());

  if (failures.length === negatives.numRequests) throw giveUp();
  for (const { request, message } of failures.sort((a, b) => a.request.reference - b.request.reference)) {
    const at = comparisons.table.positionOf(request.reference);
    const problem = {
      code: "generation-failed",
      message,
      fix: "Run this again to ask for what is missing.",
      at,
    } as const;
    if (setup.strict) throw new InputError(problem);
    setup.log.add({ ...problem, severity: "warning" });
  }
  return numGenerated;
}

function serverOf({ server, timeout, retries }: Setup, context: JobContext, signal: AbortSignal): GenerationServer {
  // Each open request listens to it.
  setMaxListeners(0, signal);
  return new GenerationServer({
    url: server,
    apiKey: context.environment.apiKey,
    network: context.environment.network,
    timeoutInMs: timeout * 1000,
    retries,
    signal,
  });
}

export async function generateNegatives(
  comparisons: Comparisons,
  setup: Setup,
  context: JobContext,
): Promise<Omit<NonNullable<PairsReport["negatives"]>, "models" | "num_unmatched">> {
  const model = setup.model ?? (await serverOf(setup, context, context.signal).onlyModel());
  const negatives = new Negatives(comparisons, setup, model);
  for await (const { request, ...generation } of readJournal(negatives.journal)) {
    if (negatives.pending.has(request)) negatives.settle(request, generation);
  }
  const num_resumed = negatives.numRequests - negatives.pending.size;
  const asks = !setup.isOffline && negatives.pending.size > 0;
  const num_generated = asks ? await ask(negatives, comparisons, setup, context) : 0;
  for (const key of [...negatives.pending.keys()]) negatives.settle(key, undefined);
  return { server_model: model, num_generated, num_resumed };
}
