// The previews of the rows around the cursor, made and sent ahead so that an arrow key waits for nothing.
import type * as vscode from "vscode";
import type { PreviewColumn, PreviewEvent } from "../../contracts/preview-view";
import type { View } from "../webview";
import { rowsIn, rowText } from "./documents";

const LONGEST_ROW = 100_000;
/** Another program may have changed the tokenizer or the template since. */
const OLD_AFTER_IN_MS = 2000;

export class Neighbours {
  private readonly kept = new Map<number, { columns: PreviewColumn[]; madeInMs: number }>();
  private turn = 0;

  constructor(private readonly view: View<PreviewEvent>) {}

  /** Gives what the view holds of the row that the cursor has come to, and drops the work under way. */
  arriveAt(index: number): { columns: PreviewColumn[]; isOld: boolean } | undefined {
    this.turn++;
    for (const other of this.kept.keys()) if (Math.abs(other - index) > 1) this.kept.delete(other);
    const found = this.kept.get(index);
    return found && { columns: found.columns, isOld: Date.now() - found.madeInMs > OLD_AFTER_IN_MS };
  }

  /** For any change but a move within one document. */
  clear(): void {
    this.turn++;
    this.kept.clear();
  }

  async fill(
    { document, index: centre }: { document: vscode.TextDocument; index: number },
    make: (row: string) => Promise<PreviewColumn[]>,
  ): Promise<void> {
    const { turn } = this;
    for (const index of [centre + 1, centre - 1]) {
      if (this.view.signal.aborted || index < 0 || index >= rowsIn(document).count || this.kept.has(index)) continue;
      const text = rowText(document, index);
      if (text.length > LONGEST_ROW) continue;
      const columns = await make(text);
      if (turn !== this.turn) return;
      this.kept.set(index, { columns, madeInMs: Date.now() });
      this.view.post({ type: "keep", index, columns, indexes: [...this.kept.keys()] });
    }
  }
}
