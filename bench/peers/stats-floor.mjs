// The least that any tool must do: read the file and split it into lines.
import { openSync, readSync } from "node:fs";

const file = openSync(process.argv[2]);
const bytes = Buffer.allocUnsafe(2 << 20);
let numLines = 0;
for (let size = readSync(file, bytes); size > 0; size = readSync(file, bytes)) {
  for (let at = bytes.indexOf(10); at >= 0 && at < size; at = bytes.indexOf(10, at + 1)) numLines++;
}
console.log(numLines);
