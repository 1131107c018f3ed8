// The licences of every package whose code or data is in the build.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** The bundler does not see these: the built-in tokenizer's ranks, and the runtime inside our WebAssembly. */
const IN_ASSETS = ["node_modules/gpt-tokenizer", "node_modules/assemblyscript"];

export function writeNotices(bundledFiles, target) {
  const folders = bundledFiles.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const notices = [...new Set([...folders, ...IN_ASSETS])].map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[sc]e|notice|copying)/i.test(file));
    if (!license && files.length === 0) throw new Error(`${name} states no licence, so it cannot be shipped.`);
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`${name} ${version} (${license ?? "see below"})`, ...texts].join("\n\n");
  });
  const parts = ["Tokenloom includes the following third-party software.", ...notices.sort()];
  writeFileSync(target, `${parts.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
