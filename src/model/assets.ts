import { fileURLToPath } from "node:url";

/** Where the build puts WebAssembly and the built-in tokenizer. */
export const assetsFolder = fileURLToPath(new URL("../assets", import.meta.url));
