// The contracts, for scripts, which Node cannot give TypeScript to.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const contents = `export * as z from "zod";
  export { CHECK_CODES } from "./src/contracts/check-codes";
  export { jobs } from "./src/contracts/jobs";
  export { flagOf } from "./src/contracts/parse-options";
  export { project } from "./src/contracts/project";`;
const resolveDir = fileURLToPath(new URL("..", import.meta.url));
const bundled = await build({ stdin: { contents, resolveDir }, bundle: true, format: "esm", write: false });

export const contracts = await import(`data:text/javascript,${encodeURIComponent(bundled.outputFiles[0].text)}`);
