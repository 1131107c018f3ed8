import type { EncodedLine } from "../../contracts/encode";
import type { Printers } from "./printer";

export const encodePrinters: Printers = {
  encode: { line: (json) => (JSON.parse(json) as EncodedLine).input_ids.join(" ") },
};
