// Builds the extension and leaves tokenloom.vsix in the checkout. vsce's options are in package.json.
import { execFileSync } from "node:child_process";

execFileSync(process.execPath, ["node_modules/@vscode/vsce/vsce", "package", "--out", "tokenloom.vsix"], {
  stdio: "inherit",
});
