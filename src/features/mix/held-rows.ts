import type { Reason } from "../../pass/dropped-rows";
import type { Change } from "../../pass/repair";
import type { HeldRows, RowStore } from "../../pass/row-store";

/** What becomes of a row. `unread` is for those that a trainer's config does not take. */
export const Fate = { unread: 0, train: 1, validation: 2, faulty: 3, filtered: 4, repeat: 5, leak: 6 } as const;

export interface Notes {
  reasons?: Reason[];
  changes?: Change[];
}

/** A usable row's bytes are what the mix will hold, and a faulty one's are the row as it was. */
export type MixRows = HeldRows<"tokens" | "trained">;
export type MixStore = RowStore<Notes, "tokens" | "trained">;
