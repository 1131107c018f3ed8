import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { IMAGE_MEASURES, type LengthTable, type Measure, ROW_MEASURES } from "../../src/contracts/measures";
import type { LengthRange } from "../../src/contracts/report-view";
import { countOf } from "../../src/measures/summary";
import { formatCount, formatNumber, formatShare } from "../ui";
import { type Bin, Histogram } from "../ui/histogram";
import { binsOn, type Scale, scaleFor } from "./bins";

interface Props {
  measure: Measure;
  table: LengthTable;
  /** To share with other charts. */
  scale?: Scale;
  large?: boolean;
  maxLength?: number;
  onBrowse?(lengths: LengthRange): void;
}

export function LengthChart({ measure, table, scale: shared, large, maxLength, onBrowse }: Props): VNode {
  const scale = useMemo(() => shared ?? scaleFor(table, large ? 80 : 32), [shared, table, large]);
  const bins = useMemo(() => binsOn(scale, table), [scale, table]);
  const total = useMemo(() => countOf(table), [table]);
  const item = measure in ROW_MEASURES ? "row" : measure in IMAGE_MEASURES ? "image" : "turn";
  const unit =
    measure === "turns" ? "turn" : measure === "image_width" || measure === "image_height" ? "pixel" : "token";
  const minOf = (bin: Bin): number => (bin === bins[0] ? Math.min(bin.from, table[0]?.[0] ?? bin.from) : bin.from);
  const describe = (bin: Bin): string => {
    const start = minOf(bin) < bin.to - 1 ? `${formatNumber(minOf(bin))}–` : "";
    return `${start}${formatCount(bin.to - 1, unit)}: ${formatCount(bin.count, item)} (${formatShare(bin.count / total)})`;
  };
  const select = (bin: Bin): void => onBrowse?.({ measure, min: minOf(bin), max: bin.to - 1 });
  return (
    <Histogram
      label={`${{ row: "Rows", image: "Images", turn: "Turns" }[item]} by number of ${unit}s${scale.logarithmic ? " (log scale)" : ""}`}
      bins={bins}
      logarithmic={scale.logarithmic}
      height={large ? 190 : 120}
      marker={maxLength === undefined ? undefined : { value: maxLength + 1, label: `max ${formatNumber(maxLength)}` }}
      describe={describe}
      onSelect={onBrowse && select}
    />
  );
}
