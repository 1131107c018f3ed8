import { fileURLToPath } from "node:url";
import { stampOf } from "../io/file-stamps";

/** Part of every cache's key: results are those of this build, serialized by this version of V8. */
export const buildStamp = [stampOf(fileURLToPath(import.meta.url)), process.versions.v8].join();
