// The README as the extension's page shows it. VS Code lets that page load only https: images, not relative or embedded
// ones. Once package.json names a repository, vsce points images and links there; until then they would be broken.
import { readFileSync, writeFileSync } from "node:fs";

const readme = readFileSync("README.md", "utf8");
const standalone = readme
  .replace(/!\[[^\]]*\]\((?!https:)[^)]+\)\n*/g, "")
  .replace(/\[([^\]]+)\]\((?!https:|#)[^)]+\)/g, "$1");
const { repository } = JSON.parse(readFileSync("package.json", "utf8"));
writeFileSync("dist/extension-page.md", repository ? readme : standalone);
