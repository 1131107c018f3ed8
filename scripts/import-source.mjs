import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Runs a module that imports the project's TypeScript, which Node cannot load. Paths start at the project's root. */
export async function importSource(contents, options) {
  const stdin = { contents, resolveDir: fileURLToPath(new URL("..", import.meta.url)) };
  const bundled = await build({ stdin, bundle: true, platform: "node", format: "esm", write: false, ...options });
  return import(`data:text/javascript,${encodeURIComponent(bundled.outputFiles[0].text)}`);
}
