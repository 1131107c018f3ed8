import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { defineConfig } from "vitest/config";

const TESTS = "test/**/*.test.{ts,tsx}";
/** The quick tier leaves out the files that start processes or load a real model's tokenizer. */
const SLOW = /support\/cli|src\/runner\/(run|warm|process)|child_process|packagedTokenizer|src\/index/;
/** Its files share their modules, so none may replace one. */
function isSlow(path, source) {
  const support = source.includes('from "./support"') ? readFileSync(join(dirname(path), "support.ts"), "utf8") : "";
  return SLOW.test(source + support) || source.includes("vi.mock(");
}
const slowFiles = () => globSync(TESTS).filter((path) => isSlow(path, readFileSync(path, "utf8")));

export default defineConfig(({ mode }) => ({
  define: { DIST_FROM_RUNNER: JSON.stringify("../../dist") },
  test: {
    include: [TESTS],
    exclude: ["test/peers/**", "test/editor/**", ...(mode === "quick" ? slowFiles() : [])],
    // Loading the source again for each file would take most of the quick tier's time.
    isolate: mode !== "quick",
    setupFiles: ["test/support/setup.ts"],
    // Generous, because tests that start processes share their cores with one another. No test asserts a time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
}));
