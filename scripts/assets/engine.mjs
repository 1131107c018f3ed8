// Compiles the fast engine from AssemblyScript.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";

export const inputs = ["assembly/*.ts", "src/core/tokenizer/**/*.ts"];

export default async ({ outFolder }) => {
  const { default: asc } = await import("assemblyscript/asc");
  const { error, stderr } = await asc.main([
    "assembly/index.ts",
    ...["--outFile", join(outFolder, "engine.wasm"), "-O3", "--noAssert", "--runtime", "stub", "--use", "abort="],
    ...["--enable", "simd,threads", "--importMemory", "--noExportMemory", "--sharedMemory"],
    ...["--initialMemory", "1", "--maximumMemory", "65536"],
    // Names, for profiles.
    ...(process.env.TOKENLOOM_PROFILE ? ["--debug"] : []),
  ]);
  if (error) throw new Error(`The fast engine does not compile.\n${stderr}`);
  // Tables in the cache serve only the code that built them.
  const version = createHash("sha256");
  for (const path of globSync(inputs).sort()) version.update(readFileSync(path));
  writeFileSync(join(outFolder, "engine.version"), version.digest("hex"));
};
