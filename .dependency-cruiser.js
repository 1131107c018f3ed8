// Holds the table of folders in docs/architecture.md: each may import itself, the base, and only what is listed here.
const { readdirSync } = require("node:fs");

const BASE = ["src/contracts", "src/json"];
const core = (...names) => names.map((name) => `src/core/${name}`);
const BELOW_FEATURES = [
  "src/io",
  "src/measures",
  "src/core",
  "src/remote",
  "src/model",
  "src/serving",
  "src/pass",
  "src/worker",
];

const MAY_IMPORT = {
  "src/contracts": [],
  "src/json": [],
  "src/measures": [],
  "src/io": [],
  "src/core/datasets": ["src/io"],
  "src/core/records": [],
  "src/core/tokenizer": ["src/io"],
  "src/core/templates": core("records"),
  "src/core/media": ["src/io", ...core("records")],
  "src/core/encode": core("media", "records", "tokenizer", "templates", "trainers/start"),
  "src/core/trainers": core("media", "records", "tokenizer", "templates", "encode"),
  "src/core/checks": ["src/io", ...core("datasets", "records", "tokenizer", "encode", "comparisons")],
  "src/core/comparisons": core("datasets", "records", "tokenizer", "encode"),
  "src/core/sequences": ["src/io", ...core("datasets", "records", "encode")],
  "src/remote": ["src/io"],
  "src/project": [],
  // Only the registry knows the features, and it imports them lazily.
  "src/worker": ["src/io", "src/features", ...core("datasets")],
  "src/model": ["src/io", "src/core", "src/remote", "src/worker/context"],
  "src/serving": ["src/io", "src/core", "src/model"],
  "src/pass": BELOW_FEATURES,
  ...Object.fromEntries(
    readdirSync(`${__dirname}/src/features`).map((name) => [`src/features/${name}`, BELOW_FEATURES]),
  ),
  "src/runner": ["src/io"],
  "src/mcp": ["src/runner"],
  "src/cli": ["src/runner", "src/mcp", "src/project", "src/measures", "src/io/system-errors"],
  "src/extension": [
    "src/runner",
    "src/project",
    "src/measures",
    "src/io/outputs",
    "src/io/system-errors",
    "src/io/encoding",
    "src/io/glob",
    "src/io/file-stamps",
    "src/remote/hub-cache",
  ],
  "src/library": ["src/runner", "src/core", "src/model", "src/features/collate"],
  webview: ["src/measures"],
};

const startingWith = (folders) => `^(${folders.join("|")})[/.]`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(MAY_IMPORT).map(([folder, allowed]) =>
      rule(
        `imports-of-${folder}`,
        { path: `^${folder}/` },
        { path: "^(src|webview)/", pathNot: startingWith([folder, ...BASE, ...allowed]) },
      ),
    ),
    rule("every-folder-has-a-rule", { path: "^src/.*/", pathNot: startingWith(Object.keys(MAY_IMPORT)) }, {}),
    rule("no-circles", { path: "^(src|webview)/" }, { circular: true }),
    rule("features-through-the-registry", { path: "^src/worker/", pathNot: "registry" }, { path: "^src/features/" }),
    // Imported lazily from a job's bundle, a CommonJS package has no named exports. Import a file of ours that imports it.
    rule("no-lazy-commonjs", { path: "^src/" }, { dynamic: true, path: "node_modules/(?!@zip.js/|tinyglobby/|zod/)" }),
    rule("vscode-in-the-extension-only", { pathNot: "^src/extension/" }, { path: "^vscode$|@types/vscode/" }),
    rule("toolkit-behind-webview-ui", { pathNot: "^webview/ui/" }, { path: "webview-ui-toolkit" }),
    rule("no-node-in-pure-code", { path: "^(webview|src/(contracts|json|measures))/" }, { dependencyTypes: ["core"] }),
    rule(
      "no-processes-or-network-in-core",
      { path: "^src/core/" },
      { path: "^(node:)?(child_process|worker_threads|https?|net)$|/undici/" },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: {
      extensions: [".ts", ".tsx", ".js", ".json"],
      exportsFields: ["exports"],
      conditionNames: ["import", "require", "node", "default"],
    },
  },
};
