// Builds everything into dist. `--watch` rebuilds on change; `--minify` is for packages.
const { chmodSync, rmSync } = require("node:fs");
const { basename, dirname } = require("node:path");
const esbuild = require("esbuild");
const { globSync } = require("tinyglobby");

process.chdir(__dirname);
const watch = process.argv.includes("--watch");
const minify = process.argv.includes("--minify");

const named = (patterns, name) => Object.fromEntries(globSync(patterns).map((path) => [name(path), path]));
const common = { bundle: true, minify, logLevel: "warning", legalComments: "none", metafile: true };
const node = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };

const builds = [
  {
    ...node,
    entryPoints: {
      cli: "src/cli/main.ts",
      extension: "src/extension/extension.ts",
      index: "src/index.ts",
      "jobs/child": "src/jobs/child.ts",
    },
    outdir: "dist",
    external: ["vscode"],
    define: { DIST_FROM_RUNNER: '"."' },
  },
  {
    // Split, so that a job loads only its own code.
    ...node,
    entryPoints: named("src/jobs/*.{job,task,thread}.ts", (path) => basename(path, ".ts")),
    outdir: "dist/jobs",
    format: "esm",
    splitting: true,
    outExtension: { ".js": ".mjs" },
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  },
  {
    ...common,
    entryPoints: named("webview/*/main.tsx", (path) => basename(dirname(path))),
    outdir: "dist/webview",
    target: "es2022",
    tsconfig: "webview/tsconfig.json",
    loader: { ".ttf": "dataurl", ".svg": "dataurl" },
  },
];

async function build() {
  const { buildAssets } = await import("./scripts/build-assets.mjs");
  await buildAssets("dist/assets");
  for (const folder of ["dist/jobs", "dist/webview"]) rmSync(folder, { recursive: true, force: true });
  if (watch) return Promise.all(builds.map(async (options) => (await esbuild.context(options)).watch()));
  const results = await Promise.all(builds.map((options) => esbuild.build(options)));
  chmodSync("dist/cli.js", 0o755);
  const { writeNotices } = await import("./scripts/notices.mjs");
  writeNotices(
    results.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
    "dist/THIRD-PARTY-NOTICES.txt",
  );
}

build().catch((error) => {
  // esbuild has printed its own errors.
  if (!error.errors) console.error(error);
  process.exit(1);
});
