// Writes the files that follow from the check rules, the registry and the contracts. With --check it only fails if one is out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { ruleFiles } from "./check-rules.mjs";
import { jobFiles } from "./job-index.mjs";

function write(files) {
  for (const [path, text] of Object.entries(files)) {
    if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
    if (process.argv.includes("--check")) {
      console.error(`${path} is out of date. Run: npm run generate`);
      process.exitCode = 1;
    } else writeFileSync(path, text);
  }
}

write(await ruleFiles());
write(await jobFiles());
// The contracts import what was just written, so they load only now.
const { referencePages } = await import("./reference.mjs");
const { projectSchema } = await import("./schemas.mjs");
write({ "schemas/tokenloom.schema.json": `${JSON.stringify(projectSchema(), null, 2)}\n`, ...referencePages() });
