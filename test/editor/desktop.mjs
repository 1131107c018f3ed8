// Desktop VS Code, downloaded by @vscode/test-electron and driven through Playwright's Electron support.
import { join } from "node:path";
import { downloadAndUnzipVSCode, runVSCodeCommand } from "@vscode/test-electron";
import { _electron as electron } from "playwright-core";
import { devCache } from "../../scripts/python.mjs";

export async function startDesktop({ userData, extensions, vsix, env, viewport, isTrusted }) {
  const download = { version: process.env.TOKENLOOM_VSCODE_VERSION ?? "stable", cachePath: join(devCache, "vscode") };
  const executablePath = await downloadAndUnzipVSCode(download);
  const profile = [`--user-data-dir=${userData}`, `--extensions-dir=${extensions}`];
  for (const file of vsix) await runVSCodeCommand([...profile, "--install-extension", file], download);
  const quiet = ["--disable-updates", "--skip-welcome", "--skip-release-notes"];
  if (isTrusted) quiet.push("--disable-workspace-trust");
  // A terminal inside VS Code sets this, and Electron would then start as Node.
  const { ELECTRON_RUN_AS_NODE, ...desktopEnv } = env;

  return {
    async openWindow(workspace) {
      const args = [...profile, ...quiet, "--no-sandbox", "--use-inmemory-secretstorage", workspace];
      const application = await electron.launch({ executablePath, args, env: desktopEnv });
      const page = await application.firstWindow();
      await page.setViewportSize(viewport);
      return { page, close: () => application.close() };
    },
    stop: async () => {},
  };
}
