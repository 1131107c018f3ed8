// The README as the extension's page shows it. That page loads only https: and data: images, and has no folder for
// relative links to lead into, so images are embedded and such links become text.
import { readFileSync, writeFileSync } from "node:fs";

const page = readFileSync("README.md", "utf8")
  .replace(
    /(!\[[^\]]*\])\((media\/[^)]+\.png)\)/g,
    (_, alt, path) => `${alt}(data:image/png;base64,${readFileSync(path, "base64")})`,
  )
  .replace(/(?<!!)\[([^\]]+)\]\((?!https:|#)[^)]+\)/g, "$1");
writeFileSync("dist/extension-page.md", page);
