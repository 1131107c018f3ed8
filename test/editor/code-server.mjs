// VS Code's workbench and extension host, served by code-server and shown in Chromium.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";
import { devCache } from "../../scripts/python.mjs";

const run = (file, args, options) => execFileSync(file, args, { stdio: ["ignore", 2, 2], ...options });

const findProgram = (...names) =>
  names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name))).find(existsSync);

const prefix = process.env.TOKENLOOM_CODE_SERVER ?? join(devCache, "code-server");
const entry = join(prefix, "share/code-server/out/node/entry.js");

/** conda-forge has no build for Windows. */
export const canHaveCodeServer = () =>
  process.platform !== "win32" && (existsSync(entry) || findProgram("micromamba") !== undefined);

function installCodeServer() {
  if (existsSync(entry)) return;
  run("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "code-server"]);
}

function chromiumPath() {
  const find = () =>
    findProgram("chromium", "chromium-browser", "google-chrome") ?? [chromium.executablePath()].find(existsSync);
  if (find()) return find();
  if (findProgram("apt-get") && process.getuid() === 0) {
    run("apt-get", ["update", "--quiet"]);
    run("apt-get", ["install", "--yes", "--quiet", "--no-install-recommends", "chromium", "fonts-liberation"]);
  } else {
    run(process.execPath, [
      join(import.meta.dirname, "../../node_modules/playwright-core/cli.js"),
      "install",
      "chromium",
    ]);
  }
  return find();
}

export async function startCodeServer({ root, userData, extensions, vsix, env, viewport, isTrusted }) {
  installCodeServer();
  const executablePath = chromiumPath();
  // Its launcher script splits paths at spaces, so its own Node is called directly.
  const node = join(prefix, "bin/node");
  const common = [
    entry,
    ...["--user-data-dir", userData, "--extensions-dir", extensions, "--config", join(root, "code-server.yaml")],
  ];
  const options = { env: { ...env, EXTENSIONS_GALLERY: "{}", XDG_DATA_HOME: join(root, "data") } };
  for (const file of vsix) run(node, [...common, "--install-extension", file], options);

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  if (isTrusted) quiet.push("--disable-workspace-trust");
  const server = spawn(node, [...common, "--auth", "none", "--bind-addr", "127.0.0.1:0", ...quiet], {
    ...options,
    stdio: ["ignore", "pipe", "ignore"],
    // Its own process group, so that its extension hosts end with it.
    detached: true,
  });
  const kill = () => server.exitCode === null && process.kill(-server.pid, "SIGKILL");
  process.once("exit", kill);
  const listening = new Promise((resolve) =>
    createInterface({ input: server.stdout }).on("line", (line) => {
      const port = /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(line)?.[1];
      if (port) resolve(port);
    }),
  );
  const ended = once(server, "exit").then(([code]) => Promise.reject(new Error(`code-server exited with ${code}.`)));
  const [port, browser] = await Promise.all([
    Promise.race([listening, ended]),
    chromium.launch({
      executablePath,
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"],
    }),
  ]);
  const context = await browser.newContext({ viewport, reducedMotion: "reduce" });
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);

  return {
    async openWindow(workspace) {
      const page = await context.newPage();
      const kind = workspace.endsWith(".code-workspace") ? "workspace" : "folder";
      await page.goto(`http://localhost:${port}/?${kind}=${encodeURIComponent(workspace)}`, { timeout: 0 });
      return { page, close: () => page.close() };
    },
    async stop() {
      await browser.close();
      process.off("exit", kill);
      kill();
    },
  };
}
