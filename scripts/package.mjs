// Builds the extension and leaves tokenloom.vsix in the checkout.
import { execFileSync } from "node:child_process";

const node = (...args) => execFileSync(process.execPath, args, { stdio: "inherit" });

node("esbuild.js", "--minify");
const noRepository = ["--allow-missing-repository", "--no-rewrite-relative-links"];
node("node_modules/@vscode/vsce/vsce", "package", "--no-dependencies", ...noRepository, "--out", "tokenloom.vsix");
