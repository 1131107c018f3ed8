import { describePosition } from "../../src/contracts/errors";
import type { Position } from "../../src/contracts/problem";
import { formatNumber, formatShare } from "../../src/contracts/wording";

export const numberOrDash = (value: number | null, decimals?: number): string =>
  value === null ? "–" : formatNumber(value, decimals);

export const shareOrDash = (share: number | null): string => (share === null ? "–" : formatShare(share));

export const fileName = (path: string): string => path.replace(/^.*[\\/](?=.)/, "");

/** `data.jsonl:12` or `data.parquet, row 7`, without the folder. */
export const placeText = ({ file, line, row }: Position): string =>
  describePosition({ file: fileName(file), line, row });
