// Runs each script in scripts/assets whose inputs have changed since it last ran.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { globSync } from "tinyglobby";

export async function buildAssets(outFolder) {
  mkdirSync(outFolder, { recursive: true });
  for (const script of globSync("scripts/assets/*.mjs")) {
    const { default: make, inputs = [] } = await import(pathToFileURL(resolve(script)).href);
    const hash = createHash("sha256");
    for (const path of [script, ...globSync(inputs).sort()]) hash.update(readFileSync(path));
    const digest = hash.digest("hex");
    const stamp = join(outFolder, `${basename(script, ".mjs")}.stamp`);
    if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) continue;
    await make({ outFolder });
    writeFileSync(stamp, digest);
  }
}
