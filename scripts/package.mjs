// Builds the extension and leaves tokenloom.vsix in the checkout. vsce's other options are in package.json.
import { execFileSync } from "node:child_process";

const vsce = ["node_modules/@vscode/vsce/vsce", "package", "--no-rewrite-relative-links", "--out", "tokenloom.vsix"];
execFileSync(process.execPath, vsce, { stdio: "inherit", env: { ...process.env, TOKENLOOM_EMBED_IMAGES: "1" } });
