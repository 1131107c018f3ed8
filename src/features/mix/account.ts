// Goes over the held rows once: the drawn ones go to their split's shuffler, and the dropped ones into their list.

import { setImmediate as letMessagesIn } from "node:timers/promises";
import type { Control } from "../../contracts/job";
import { FileWriter } from "../../io/file-writer";
import { droppedLine, FILTERED_OUT } from "../../pass/dropped-rows";
import type { Gathered } from "./gather";
import { Fate, type MixStore } from "./held-rows";
import { withBase64 } from "./output-row";
import type { MixOutputs } from "./outputs";
import type { Shuffler } from "./shuffle";

export interface Account {
  num_read: number;
  num_used: number;
  num_not_drawn: number;
  num_dropped: number;
  dropped: Record<string, number>;
}

export interface Distribution extends Gathered {
  store: MixStore;
  copies: Uint16Array;
  isTokenized: boolean;
  /** With none, rows are only counted. */
  outputs?: MixOutputs;
  shufflers: Shuffler[];
}

export async function distribute(
  { sources, fates, places, reasonOf, store, copies, isTokenized, outputs, shufflers }: Distribution,
  control: Control,
): Promise<{ accounts: Account[]; fixed: Record<string, number> }> {
  const accounts = sources.map(
    (): Account => ({ num_read: 0, num_used: 0, num_not_drawn: 0, num_dropped: 0, dropped: {} }),
  );
  const fixed: Record<string, number> = {};
  const droppedFile = outputs && (await FileWriter.open(outputs.dropped.staged));
  const fixedFile = outputs?.fixed && (await FileWriter.open(outputs.fixed.staged));
  try {
    for (const { start, sizes, bytes, notes } of store.read()) {
      const account = accounts[sources.findIndex(({ end }) => start < end)];
      let [dropped, changed] = ["", ""];
      for (let index = 0, at = 0; index < sizes.length; at += sizes[index++]) {
        const [row, size] = [start + index, sizes[index]];
        const fate = fates[row];
        if (fate === Fate.unread) continue;
        account.num_read++;
        if (fate === Fate.train || fate === Fate.validation) {
          account[copies[row] > 0 ? "num_used" : "num_not_drawn"]++;
          for (let left = outputs ? copies[row] : 0; left > 0; left--)
            shufflers[fate - Fate.train].add(bytes, at, size);
          const changes = copies[row] > 0 && notes[index]?.changes;
          if (!changes) continue;
          for (const change of changes) changed += `${JSON.stringify({ ...places.of(row), ...change })}\n`;
          for (const code of new Set(changes.map(({ code }) => code))) fixed[code] = (fixed[code] ?? 0) + 1;
          continue;
        }
        const reasons = fate === Fate.filtered ? [FILTERED_OUT] : (notes[index]?.reasons ?? [reasonOf(row)]);
        account.num_dropped++;
        account.dropped[reasons[0].code] = (account.dropped[reasons[0].code] ?? 0) + 1;
        const text = isTokenized && fate !== Fate.faulty ? "" : withBase64(bytes.toString("utf8", at, at + size));
        if (outputs) dropped += droppedLine(text, reasons, places.of(row));
      }
      await Promise.all([droppedFile?.append(dropped), fixedFile?.append(changed), letMessagesIn()]);
      control.signal.throwIfAborted();
      control.progress({ phase: "Shuffling", done: start + sizes.length, total: fates.length, unit: "rows" });
    }
  } finally {
    await Promise.all([droppedFile?.close(), fixedFile?.close()]);
  }
  return { accounts, fixed };
}
