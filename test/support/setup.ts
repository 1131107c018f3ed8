import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";

fc.configureGlobal({ seed: 20261225 });

// Each test file gets a cache and a scratch folder of its own, and never touches the developer's.
const root = mkdtempSync(join(tmpdir(), "tokenloom-test-"));
process.env.TOKENLOOM_TEST_ROOT = root;
process.env.TOKENLOOM_CACHE = join(root, "cache");
afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
