// Writes the files that follow from the contracts. With --check it only fails if one is out of date.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { referencePages } from "./reference.mjs";
import { projectSchema } from "./schemas.mjs";

const files = { "schemas/tokenloom.schema.json": `${JSON.stringify(projectSchema(), null, 2)}\n`, ...referencePages() };

for (const [path, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (!existsSync(path) || readFileSync(path, "utf8") !== text) {
    console.error(`${path} is out of date. Run: npm run generate`);
    process.exitCode = 1;
  }
}
