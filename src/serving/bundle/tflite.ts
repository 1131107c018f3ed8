import type { Signature } from "../../contracts/bundle";
import { Table, type TableSchema } from "./flatbuffer";
import { identify, wrongKind } from "./identify";
import type { Region } from "./region";

const TYPES = ["f32", "f16", "i32", "u8", "i64", "string", "bool", "i16", "c64", "i8", "f64"];
const MAX_SIGNATURES = 256;
const MAX_PORTS = 4096;
const MAX_NAMES_LENGTH = 2 ** 22;

// The slots of TFLite's schema.fbs. A writer may put any of these last, so each may be what a cut has removed.
const TENSOR: TableSchema = { 0: 4, 3: "string", 4: { 0: 4, 1: 4, 2: 4, 3: 8 }, 7: 4 };
const OPERATOR: TableSchema = { 1: 4, 2: 4, 4: {}, 5: 1 };
const PORTS: [TableSchema] = [{ 0: "string" }];
const MODEL: TableSchema = {
  1: [{ 1: "string" }],
  2: [{ 0: [TENSOR], 1: 4, 2: 4, 3: [OPERATOR], 4: "string" }],
  3: "string",
  4: [{ 0: 1 }],
  6: [{ 0: "string" }],
  7: [{ 0: PORTS, 1: PORTS, 2: "string" }],
};

/** The signatures of a whole TFLite model. It reads the tables and none of the weights. */
export function readTflite(region: Region): Signature[] {
  if (identify(region) !== "tflite") throw wrongKind(region, "not-a-model", "a TFLite model");
  const model = Table.root(region);
  model.verify(MODEL);
  for (const buffer of model.tables(4)) {
    // Past 2 GB the weights follow the flatbuffer. An offset of 1 is the converter's placeholder.
    const offset = buffer.unsigned(1, 8);
    if (offset > 1) region.require(offset, buffer.unsigned(2, 8));
  }

  let namesLength = 0;
  return Array.from(model.tables(7, MAX_SIGNATURES), (signature) => {
    const subgraph = model.tableAt(2, signature.unsigned(4, 4));
    const ports = (slot: number): Signature["inputs"] =>
      Array.from(signature.tables(slot, MAX_PORTS), (port) => {
        const name = port.string(0);
        namesLength += name.length + 16;
        if (namesLength > MAX_NAMES_LENGTH) throw region.damaged("its signatures are larger than any model's");
        const tensor = subgraph.tableAt(0, port.unsigned(1, 4));
        const type = tensor.unsigned(1, 1);
        const declared = tensor.integers(7, 16);
        return {
          name,
          type: TYPES[type] ?? `type ${type}`,
          shape: declared.length ? declared : tensor.integers(0, 16),
        };
      });
    return { key: signature.string(2), inputs: ports(0), outputs: ports(1) };
  });
}
