import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { DIST_FROM_RUNNER: JSON.stringify("../../dist") },
  test: {
    include: ["test/peers/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
