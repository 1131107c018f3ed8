import type { RenderedLine } from "../../contracts/render";
import { formatCount, formatNumber } from "../../contracts/wording";
import type { Printers } from "./printer";

function withTrainedMarked({ text, trained_spans: spans }: RenderedLine): string {
  const characters = Array.from(text);
  for (const [start, end] of spans ?? []) {
    if (start === end) continue;
    characters[start] = `⟦${characters[start]}`;
    characters[end - 1] += "⟧";
  }
  return characters.join("");
}

function describeMask({ assistant_mask: mask, mask_source: source, trained_spans: spans }: RenderedLine): string {
  if (!mask) return "the mask cannot be derived from this template";
  const trained = `${formatNumber(mask.reduce((sum, bit) => sum + bit, 0))} trained${spans ? " ⟦…⟧" : ""}`;
  return source === "derived" ? `${trained} (mask derived)` : trained;
}

export const renderPrinters: Printers = {
  render: {
    line(json) {
      const line: RenderedLine = JSON.parse(json);
      const title = `${line.dataset ? `${line.dataset}, row` : "Row"} ${formatNumber(line.row)}${line.side ? `, ${line.side}` : ""}`;
      return `── ${title}: ${formatCount(line.input_ids.length, "token")}, ${describeMask(line)}\n${withTrainedMarked(line)}\n`;
    },
  },
};
