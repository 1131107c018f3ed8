// The last release, built from this repository's history, for comparing bytes and speed with it.
import { execFileSync, execSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { devCache } from "./python.mjs";

export const RELEASED_COMMIT = "5d58664";

export function releasedCli() {
  const folder = join(devCache, `release-${RELEASED_COMMIT}`);
  if (!existsSync(join(folder, "built"))) {
    mkdirSync(folder, { recursive: true });
    const cwd = resolve(import.meta.dirname, "..");
    const input = execFileSync("git", ["archive", RELEASED_COMMIT], { cwd, maxBuffer: 1e9 });
    execFileSync("tar", ["-x"], { cwd: folder, input });
    execSync("npm ci --include=dev --ignore-scripts && node esbuild.js --minify", {
      cwd: folder,
      stdio: ["ignore", 2, 2],
    });
    writeFileSync(join(folder, "built"), "");
  }
  return join(folder, "dist/cli.js");
}
