// The README as the extension's page shows it. That page has no folder for relative links to lead into, so they become
// text, and it loads only https: and data: images. `npm run package` embeds them; the Marketplace takes no embedded
// image, so a plain `vsce package` leaves them out.
import { readFileSync, writeFileSync } from "node:fs";

const image = (_, alt, path) =>
  process.env.TOKENLOOM_EMBED_IMAGES ? `${alt}(data:image/png;base64,${readFileSync(path, "base64")})` : "";

const page = readFileSync("README.md", "utf8")
  .replace(/(!\[[^\]]*\])\((media\/[^)]+\.png)\)/g, image)
  .replace(/(?<!!)\[([^\]]+)\]\((?!https:|#)[^)]+\)/g, "$1");
writeFileSync("dist/extension-page.md", page);
