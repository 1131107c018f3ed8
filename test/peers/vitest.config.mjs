import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/peers/**/*.test.ts"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 900_000,
    hookTimeout: 900_000,
  },
});
