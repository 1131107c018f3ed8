// One VS Code with a scratch profile, in which each scenario gets a window on a folder of its own.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { listenForDriver } from "./driver.mjs";
import { Editor, repository, viewport } from "./editor.mjs";

const settings = {
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "workbench.reduceMotion": "on",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "editor.cursorBlinking": "solid",
  "editor.minimap.enabled": false,
  "explorer.compactFolders": false,
  "extensions.ignoreRecommendations": true,
  "extensions.autoCheckUpdates": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "json.schemaDownload.enable": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  // Playwright cannot reach the desktop's native menus and dialogs.
  "files.simpleDialog.enable": true,
  "window.dialogStyle": "custom",
  "window.menuStyle": "custom",
  "window.titleBarStyle": "custom",
};

/** How VS Code logs a call of its own that was under way when the window closed or reloaded. */
const CUT_OFF = /^.*: Canceled$/m;

const script = (path) => execFileSync(process.execPath, [path], { cwd: repository, stdio: ["ignore", "ignore", 2] });

/** Returns the packages to install. Unpackaged, the extensions are copied into place instead, which is quicker. */
async function buildExtensions({ root, extensions, unpackaged }) {
  const driver = join(import.meta.dirname, "driver");
  if (unpackaged) {
    script("esbuild.js");
    cpSync(driver, join(extensions, "driver"), { recursive: true });
    for (const name of ["package.json", "dist", "media", "samples", "schemas"]) {
      const source = join(repository, name);
      if (existsSync(source)) cpSync(source, join(extensions, "tokenloom", name), { recursive: true });
    }
    return [];
  }
  script("scripts/package.mjs");
  const packagePath = join(root, "driver.vsix");
  const { createVSIX } = await import("@vscode/vsce");
  await createVSIX({ cwd: driver, packagePath, dependencies: false, allowMissingRepository: true, skipLicense: true });
  return [join(repository, "tokenloom.vsix"), packagePath];
}

/** Stands in for the Hub, so that no scenario reaches the real one. A scenario may set `editor.hub.handle`. */
async function startHub() {
  const hub = {};
  const server = createServer((request, response) =>
    hub.handle ? hub.handle(request, response) : response.writeHead(404).end(),
  );
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  hub.url = `http://127.0.0.1:${server.address().port}`;
  return hub;
}

export async function startSession({ desktop, unpackaged }) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "editor-")));
  const [userData, extensions] = [join(root, "user"), join(root, "extensions")];
  mkdirSync(join(userData, "User"), { recursive: true });
  const vsix = await buildExtensions({ root, extensions, unpackaged });
  const [driver, hub] = await Promise.all([listenForDriver(), startHub()]);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(HF_|HUGGING|VSCODE_)/.test(name))),
    HF_ENDPOINT: hub.url,
    HF_HOME: join(root, "hub"),
    TOKENLOOM_CACHE: join(root, "cache"),
    TOKENLOOM_DRIVER_PORT: String(driver.port),
  };
  const start = desktop
    ? (await import("./desktop.mjs")).startDesktop
    : (await import("./code-server.mjs")).startCodeServer;
  const profile = { root, userData, extensions, env, viewport };
  let application = await start({ ...profile, vsix, isTrusted: true });
  let trustsAll = true;
  process.once("exit", () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const logs = (pattern) =>
    globSync(`logs/**/${pattern}`, { cwd: userData, absolute: true }).flatMap((path) =>
      readFileSync(path, "utf8").split(/^(?=\d{4}-\d\d-\d\d )/m),
    );
  const reported = new Set();

  return {
    /** The folder starts with a copy of the shipped samples. `roots` names subfolders to open as a multi-root workspace. */
    async openWindow(name, { roots, isTrusted = true } = {}) {
      if (isTrusted !== trustsAll) {
        await application.stop();
        application = await start({ ...profile, vsix: [], isTrusted });
        trustsAll = isTrusted;
      }
      // VS Code keeps a window's state by its path.
      const workspace = join(root, "workspaces", name);
      // Scenarios write the trainer configs that they expect in the tree.
      const filter = (path) => !path.endsWith(".yaml");
      cpSync(join(repository, "samples"), join(workspace, "samples"), { recursive: true, filter });
      writeFileSync(join(userData, "User/settings.json"), JSON.stringify(settings));
      const opened = roots ? join(workspace, `${name}.code-workspace`) : workspace;
      for (const folder of roots ?? []) mkdirSync(join(workspace, folder), { recursive: true });
      if (roots) writeFileSync(opened, JSON.stringify({ folders: roots.map((path) => ({ path })) }));
      hub.handle = undefined;
      const [{ page, close }] = await Promise.all([application.openWindow(opened), driver.nextHost()]);
      const editor = new Editor({ name, page, workspace, driver, hub });
      await editor.theme("dark");
      // With its folder go the recent tokenizers, which the next window would otherwise offer.
      return { editor, close: () => close().then(() => rmSync(workspace, { recursive: true, maxRetries: 5 })) };
    },
    ownLog: () => logs("Tokenloom.log").join(""),
    /** Our errors in the extension host's log and in our own, since the last call. */
    newErrors() {
      const inHost = logs("*exthost.log").filter((entry) => /tokenloom(?!-dev)/i.test(entry) && !CUT_OFF.test(entry));
      const ours = [...inHost, ...logs("Tokenloom.log")];
      const errors = ours.filter((entry) => entry.includes(" [error] ") && !reported.has(entry));
      for (const entry of errors) reported.add(entry);
      return errors;
    },
    stop: () => application.stop(),
  };
}
