import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { DIST_FROM_RUNNER: JSON.stringify("../../dist") },
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    exclude: ["test/peers/**", "test/editor/**"],
    setupFiles: ["test/support/setup.ts"],
    // Generous, because tests that start processes share their cores with one another. No test asserts a time.
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
