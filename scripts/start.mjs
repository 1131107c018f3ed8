// `npm start`: from a fresh clone to a first report and an installable extension.
import { execFileSync } from "node:child_process";

const node = (args, output = "inherit") =>
  execFileSync(process.execPath, args, { stdio: ["ignore", output, "inherit"] });

node(["scripts/install.mjs"]);
console.log("Building…");
node(["scripts/package.mjs"], "ignore");
const example = ["stats", "samples/chat.jsonl", "--max-length", "256"];
console.log(`\n$ node dist/cli.js ${example.join(" ")}\n`);
node(["dist/cli.js", ...example]);
console.log("\nInstall the extension with:\n\n  code --install-extension tokenloom.vsix\n");
