import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { LengthTable } from "../../src/contracts/measures";
import type { Limit } from "../../src/contracts/report-view";
import { readCount } from "../../src/contracts/typed-numbers";
import { formatCount, Select, TextField } from "../ui";
import { sliderStops } from "./limits";

const OVERFLOWS = [
  { value: "right", label: "Cut the end" },
  { value: "left", label: "Cut the start" },
  { value: "drop", label: "Drop the row" },
] as const;

export function LimitControl(props: {
  table: LengthTable;
  limit: Limit;
  onLimit(limit: Limit): void;
  /** A trainer decides what happens to a longer row. */
  hasTrainer?: boolean;
}): VNode {
  const { table, limit, onLimit } = props;
  const stops = useMemo(() => sliderStops(table[0][0], table[table.length - 1][0]), [table]);
  const stop = Math.max(
    0,
    stops.findLastIndex((length) => length <= limit.maxLength),
  );
  return (
    <div class="limit-control">
      <label for="max-length">Maximum length</label>
      <input
        id="max-length"
        class="slider"
        type="range"
        min={0}
        max={stops.length - 1}
        value={stop}
        aria-valuetext={formatCount(limit.maxLength, "token")}
        style={{ "--filled": `${(100 * stop) / (stops.length - 1)}%` }}
        onInput={(event) => onLimit({ ...limit, maxLength: stops[event.currentTarget.valueAsNumber] })}
      />
      <TextField
        label="Maximum length in tokens"
        size={6}
        value={String(limit.maxLength)}
        onCommit={(text) => onLimit({ ...limit, maxLength: readCount(text) || limit.maxLength })}
      />
      {!props.hasTrainer && (
        <Select
          label="What happens to a longer row"
          value={limit.overflow}
          options={OVERFLOWS}
          onChange={(overflow) => onLimit({ ...limit, overflow })}
        />
      )}
    </div>
  );
}
