import { randomUUID } from "node:crypto";
import type { JobInput } from "../../contracts/job";
import {
  type Decision,
  type PairFilter,
  type PairsInput,
  pairsReviewJob,
  type ReviewPage,
} from "../../contracts/pairs";
import type { PairsEvent, ReviewAction } from "../../contracts/pairs-view";
import type { Jobs } from "../jobs";

type Decide = NonNullable<JobInput<typeof pairsReviewJob>["decide"]>;

const PAST_TENSE: Record<Decision | "clear", string> = {
  keep: "Kept",
  swap: "Swapped",
  drop: "Dropped",
  clear: "Cleared",
};

/** A walk through one build's pairs. Its process holds the build, and each decision is on disk before the next pair shows. */
export class ReviewSession {
  private readonly processName = `pairs-review-${randomUUID()}`;
  private filter: PairFilter = { kind: "all" };
  private page?: ReviewPage;
  /** The last pair has just been decided, and one more key must not decide it again. */
  private isFinished = false;
  private undos: { index: number; decide: Decide }[] = [];
  /** Keys may come faster than pages, and each means the pair that the one before it leads to. */
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly jobs: Jobs,
    private readonly build: PairsInput,
    private readonly post: (message: PairsEvent) => void,
    private readonly onDecision: () => Promise<void>,
  ) {}

  open(filter: PairFilter): Promise<void> {
    return this.inTurn(async () => {
      this.filter = filter;
      this.page = undefined;
      this.undos = [];
      await this.show(undefined);
    });
  }

  act(action: ReviewAction): Promise<void> {
    return this.inTurn(async () => {
      if (!this.page?.pair) return;
      const { index, total, pair } = this.page;
      if (typeof action === "object") return this.show(action.goTo);
      switch (action) {
        case "previous":
          return this.show(this.isFinished ? index : index - 1);
        case "next":
          return this.isFinished ? undefined : this.show(index + 1);
        case "first":
          return this.show(0);
        case "last":
          return this.show(total - 1);
        case "undo": {
          const undo = this.undos.pop();
          return undo && this.show(undo.index, undo.decide, "Undid the last decision.");
        }
        default: {
          if (this.isFinished || pair.dropped || (action === "clear" && !pair.decision)) return;
          this.undos.push({ index, decide: { id: pair.id, decision: pair.decision ?? null } });
          const decide = { id: pair.id, decision: action === "clear" ? null : action };
          return this.show(action === "clear" ? index : index + 1, decide, `${PAST_TENSE[action]} pair ${index + 1}.`);
        }
      }
    });
  }

  /** Waits until every decision so far is saved. */
  async settle(): Promise<void> {
    await this.queue;
  }

  close(): void {
    void this.queue.then(() => this.jobs.endProcess(this.processName));
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  private async show(place: number | undefined, decide?: Decide, announcement = ""): Promise<void> {
    const index = place === undefined ? undefined : Math.max(place, 0);
    const options = { build: this.build, filter: this.filter, index, decide };
    this.page = await this.jobs.warm(pairsReviewJob, options, { processName: this.processName });
    this.isFinished = Boolean(decide?.decision) && index === this.page.total;
    this.post({
      type: "page",
      page: this.page,
      isFinished: this.isFinished,
      canUndo: this.undos.length > 0,
      announcement,
    });
    if (decide) await this.onDecision();
  }
}
