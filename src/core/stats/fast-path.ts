import type { RowBlock } from "../datasets/dataset";
import type { Shape } from "../records/shape";
import type { Tokenizer } from "../tokenizer/tokenizer";
import type { RowLengths } from "./row-lengths";

/** The content lengths and id of a block's row, straight from its bytes; nothing where the general path must read it. */
export type FastRows = (index: number) => RowLengths | undefined;

export function fastRows(_block: RowBlock, _shape: Shape, _tokenizer: Tokenizer): FastRows | undefined {
  return undefined;
}
