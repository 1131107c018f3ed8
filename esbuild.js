// Builds everything into dist. `--watch` rebuilds on change; `--minify` is for packages.
const { chmodSync, readFileSync, rmSync } = require("node:fs");
const { basename, dirname, relative, resolve } = require("node:path");
const esbuild = require("esbuild");
const { globSync } = require("tinyglobby");

process.chdir(__dirname);
const watch = process.argv.includes("--watch");
const minify = process.argv.includes("--minify");

const named = (patterns, name) => Object.fromEntries(globSync(patterns).map((path) => [name(path), path]));
const common = { bundle: true, minify, logLevel: "warning", legalComments: "none", metafile: true };
const node = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };

const commonJs = {
  ...node,
  outdir: "dist",
  define: { DIST_FROM_RUNNER: '"."' },
  supported: { "dynamic-import": false },
};

/** Node parses a file whole before it runs any of it, so what start-up does not need goes in files of its own. */
const apart = (files) => ({
  name: "apart",
  setup: (build) =>
    build.onResolve({ filter: /./ }, ({ path }) =>
      Object.hasOwn(files, path) ? { path: files[path], external: true } : undefined,
    ),
});

/** Where `fetch` exists, zstddec loads its WebAssembly with it, and loading `fetch` would slow each thread's start. */
const zstdWithoutFetch = {
  name: "zstd-without-fetch",
  setup: (build) =>
    build.onLoad({ filter: /zstddec-stream\.mjs$/ }, ({ path }) => ({
      contents: `let fetch;\n${readFileSync(path, "utf8")}`,
    })),
};

/** What nearly every job runs. Threads load it as they start, while the parent still reads its options. */
const COMMON = ["pass/pass", "pass/training", "pass/row-lengths", "core/encode/create", "worker/pool"];

/**
 * Node takes a millisecond to load a module, and esbuild makes one for each set of entry points that share code.
 * So each entry point, and each of our lazy imports, becomes a stub that imports COMMON, which then stays in one piece.
 * A stub passes on named exports alone. The coordinator has none, since it starts a thread before it loads COMMON.
 */
const commonInOnePiece = {
  name: "common-in-one-piece",
  setup(build) {
    build.onResolve({ filter: /^\./ }, ({ path, kind, importer, resolveDir }) =>
      (kind === "entry-point" && !path.includes("coordinator")) ||
      (kind === "dynamic-import" && importer.startsWith(resolve("src")))
        ? { path: relative(".", resolve(resolveDir, path)), namespace: "stub" }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace: "stub" }, ({ path }) => ({
      contents: `${COMMON.map((name) => `import "./src/${name}";`).join("")} export * from ${JSON.stringify(resolve(path))};`,
      resolveDir: __dirname,
    }));
  },
};

// All of zod is three times the part that we use.
const sources = globSync("src/**/*.ts").map((path) => readFileSync(path, "utf8"));
const zodNames = new Set(sources.flatMap((source) => source.match(/(?<=\bz\.)[a-z]\w*/g) ?? []));
const libraries = {
  zod: `import * as z from "zod"; module.exports = { ${[...zodNames].filter((name) => name in require("zod")).map((name) => `${name}: z.${name}`)} };`,
  ...Object.fromEntries(
    ["chardet", "jsonc-parser", "picomatch", "tinyglobby"].map((name) => [
      name,
      `module.exports = require("${name}");`,
    ]),
  ),
};

const builds = [
  {
    ...commonJs,
    entryPoints: {
      cli: "src/cli/main.ts",
      "cli-program": "src/cli/program.ts",
      mcp: "src/mcp/server.ts",
      index: "src/index.ts",
      "jobs/child": "src/worker/child.ts",
    },
    plugins: [apart({ "./program": "./cli-program.js", "../mcp/server": "./mcp.js" })],
  },
  {
    ...commonJs,
    entryPoints: { extension: "src/extension/extension.ts" },
    external: ["vscode"],
    plugins: [apart(Object.fromEntries(Object.keys(libraries).map((name) => [name, `./libraries/${name}.js`])))],
  },
  ...Object.entries(libraries).map(([name, contents]) => ({
    ...node,
    stdin: { contents, resolveDir: __dirname },
    outfile: `dist/libraries/${name}.js`,
  })),
  {
    // Split, so that a job loads only its own code.
    ...node,
    entryPoints: named("src/worker/*.thread.ts", (path) => basename(path, ".ts")),
    outdir: "dist/jobs",
    format: "esm",
    splitting: true,
    plugins: [zstdWithoutFetch, commonInOnePiece],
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
