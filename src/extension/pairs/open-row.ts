import { isAbsolute } from "node:path";
import { isRemote } from "../../contracts/address";
import type { Position } from "../../contracts/problem";
import type { DatasetRef } from "../../contracts/project";
import { openPosition } from "../open-position";

/** The row browser knows no set by name, so it gets the fetched file, in which each line is a row. */
export function openRow(at: Position, dataset: DatasetRef): Promise<void> {
  const isNamed = !isAbsolute(dataset.data) && !isRemote(dataset.data);
  return isNamed ? openPosition({ ...at, row: at.line }) : openPosition(at, dataset);
}
