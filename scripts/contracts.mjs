// The contracts, for scripts.
import { importSource } from "./import-source.mjs";

export const contracts = await importSource(`export * as z from "zod";
  export { CHECK_CODES } from "./src/contracts/check-codes";
  export { jobs } from "./src/contracts/jobs";
  export { flagOf, metaOf, negated } from "./src/contracts/parse-options";
  export { jsonSchemaOf } from "./src/contracts/json-schema";
  export { project } from "./src/contracts/project";`);
