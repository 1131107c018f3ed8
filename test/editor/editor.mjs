// What a scenario can do in a window. Everything waits for what it needs, so scenarios hold no sleeps.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import { timeoutInMs } from "./driver.mjs";

export const repository = resolve(import.meta.dirname, "../..");
export const viewport = { width: 1280, height: 860 };

const themes = { light: "vs", dark: "vs-dark", "high-contrast": "hc-black", "high-contrast-light": "hc-light" };
const exactly = (text) =>
  typeof text === "string" ? new RegExp(`^\\s*${text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}\\s*$`) : text;

export class Editor {
  constructor({ name, page, workspace, driver, hub }) {
    Object.assign(this, { name, page, workspace, driver, hub });
    page.setDefaultTimeout(timeoutInMs);
  }

  path(name) {
    return join(this.workspace, name);
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  /** Copies a file or folder, named from the repository's root, into the workspace. */
  copy(source, name) {
    cpSync(resolve(repository, source), this.path(name), { recursive: true });
    return this.path(name);
  }

  /** Runs `(vscode, argument) => …` in the extension host. It sees no variable of the scenario; JSON goes both ways. */
  host(task, argument) {
    return this.driver.call(task, argument);
  }

  /** Starts a command, on workspace files if given, and does not wait for its end. */
  command(id, ...files) {
    const paths = files.map((name) => this.path(name));
    return this.host(
      (vscode, [id, paths]) => {
        const uris = paths.map((path) => vscode.Uri.file(path));
        void vscode.commands.executeCommand(id, ...(uris.length > 1 ? [uris[0], uris] : uris));
      },
      [id, paths],
    );
  }

  open(name) {
    return this.host(
      (vscode, path) => vscode.commands.executeCommand("vscode.open", vscode.Uri.file(path)),
      this.path(name),
    );
  }

  setting(key, value) {
    return this.host((vscode, { key, value }) => vscode.workspace.getConfiguration().update(key, value, true), {
      key,
      value,
    });
  }

  /** Retries until the check gives something truthy without throwing, and returns that. */
  async until(check) {
    for (const deadline = Date.now() + timeoutInMs; ; await sleep(200)) {
      try {
        const value = await check();
        assert.ok(value, `Never became true: ${check}`);
        return value;
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /** Runs a command from the palette by its full title: "Tokenloom: Compute Token Statistics". */
  async palette(title) {
    await this.host((vscode, text) => vscode.commands.executeCommand("workbench.action.quickOpen", `>${text}`), title);
    await this.pick(exactly(title));
  }

  /** The open Quick Pick or input box, once it shows the given text in its title or prompt. */
  quickInput(text) {
    return this.page.locator(".quick-input-widget:visible", { hasText: text });
  }

  /** Clicks the Quick Pick item whose label holds the text. */
  pick(label) {
    return this.quickInput().locator(".quick-input-list .label-name", { hasText: label }).first().click();
  }

  /** Starts a job from its list of options, and answers where to write. */
  async start(label, out) {
    await this.pick(exactly(label));
    await this.answer("Where to write", out);
  }

  /** Changes an option that is typed, in the open list. */
  async option(label, text) {
    await this.filter(label);
    await this.pick(exactly(label));
    const box = this.quickInput().filter({ has: this.page.locator(".quick-input-title", { hasText: exactly(label) }) });
    await box.locator(".quick-input-box input").fill(text);
    await box.locator(".quick-input-box input").press("Enter");
  }

  /** Narrows the list of options, of which only the lines in sight exist in the page. */
  filter(text) {
    return this.quickInput().locator('input[placeholder^="Press Enter to start"]').fill(text);
  }

  /** The line of the open Quick Pick that holds the text. */
  line(text) {
    return this.quickInput().locator(".monaco-list-row", { hasText: text }).first();
  }

  /** Waits until all of an element can be seen with no scrolling: in its frame, and inside whatever clips it. */
  inView(locator) {
    const shareInView = (element) =>
      new Promise((resolve) => {
        const observer = new IntersectionObserver(([entry]) => {
          observer.disconnect();
          resolve(entry.intersectionRatio);
        });
        observer.observe(element);
      });
    return this.until(async () => {
      const share = await locator.first().evaluate(shareInView);
      assert.ok(share > 0.95, `Only ${Math.round(share * 100)}% of ${locator} is in view.`);
      return true;
    });
  }

  /** The inline counts that are in view, from the top. VS Code draws a decoration's text with CSS. */
  inlineCounts() {
    return this.page.locator(".view-line span[class*='ced-']").evaluateAll((spans) =>
      spans
        .map((span) => ({
          span,
          box: span.getBoundingClientRect(),
          editor: span.closest(".monaco-editor").getBoundingClientRect(),
        }))
        .filter(({ box, editor }) => box.left >= editor.left && box.right <= editor.right && box.top < editor.bottom)
        .sort((a, b) => a.box.top - b.box.top)
        .flatMap(({ span }) => ["::before", "::after"].map((part) => getComputedStyle(span, part).content))
        .flatMap((content) => /^"\s*(\S.*)"$/.exec(content)?.[1] ?? []),
    );
  }

  /** Answers the input box that shows `prompt`. With no text, it accepts what is there. */
  async answer(prompt, text) {
    const input = this.quickInput(prompt).locator(".quick-input-box input");
    if (text !== undefined) await input.fill(text);
    await input.press("Enter");
  }

  /** An item of the side bar's trees, by its label. */
  treeItem(label) {
    const name = this.page.locator(".label-name", { hasText: exactly(label) });
    return this.page.locator(".part.sidebar").getByRole("treeitem").filter({ has: name }).first();
  }

  /** Right-clicks a workspace file in the Explorer and follows the menu: `("a.jsonl", "Tokenloom", "Check Dataset")`. */
  async rightClick(name, ...entries) {
    await this.host(async (vscode, path) => {
      await vscode.commands.executeCommand("workbench.files.action.refreshFilesExplorer");
      await vscode.commands.executeCommand("revealInExplorer", vscode.Uri.file(path));
    }, this.path(name));
    await this.menu(this.page.locator(".explorer-folders-view .monaco-list-row.selected"), ...entries);
  }

  menuItem(entry) {
    const label = this.page.locator(".action-label", { hasText: exactly(entry) });
    return this.page.locator(".monaco-menu .action-menu-item").filter({ has: label }).last();
  }

  /** Opens the context menu of anything, and follows it. */
  async menu(target, ...entries) {
    await target.waitFor();
    const timeout = timeoutInMs / 8;
    // A menu closes when anything takes the focus or its list is redrawn, and is then opened again.
    await this.until(async () => {
      if (await this.page.locator(".monaco-menu").first().isVisible()) await this.page.keyboard.press("Escape");
      await target.click({ button: "right", timeout });
      for (const entry of entries) {
        const item = this.menuItem(entry);
        await item.hover({ timeout });
        // A menu ignores the mouse for its first 100 ms.
        await item.click({ delay: 150, timeout });
      }
      return true;
    });
  }

  /** Waits for a notification that holds the text, and presses one of its buttons if named. */
  async notification(text, button) {
    const toast = this.page.locator(".notification-toast", { hasText: text }).first();
    await toast.waitFor();
    const shown = await toast.innerText();
    // A webview that is loading under the toast can take both a real click and the focus.
    if (button) await toast.getByRole("button", { name: button }).dispatchEvent("click");
    return shown;
  }

  /** Presses a button of a modal dialog. */
  dialog(button) {
    return this.page.locator(".monaco-dialog-box").getByRole("button", { name: button }).click();
  }

  /** The Playwright frame of the visible webview whose script is `webview/VIEW`. */
  webview(view) {
    const isShown = async (frame) =>
      (await frame.locator(`body[data-view="${view}"] #root`).count()) > 0 &&
      (await (await frame.frameElement()).getAttribute("id")) === "active-frame" &&
      (await (await frame.parentFrame().frameElement()).isVisible());
    return this.until(async () => {
      for (const frame of this.page.frames().toReversed()) {
        if (frame.parentFrame()?.parentFrame() && (await isShown(frame))) return frame;
      }
    });
  }

  /** light, dark, high-contrast or high-contrast-light. */
  async theme(name) {
    await this.host((vscode, kind) => {
      const all = vscode.extensions.getExtension("vscode.theme-defaults").packageJSON.contributes.themes;
      const ofKind = all.filter((theme) => theme.uiTheme === kind);
      const { id } = ofKind.find((theme) => theme.id.includes("Modern")) ?? ofKind[0];
      return vscode.workspace.getConfiguration().update("workbench.colorTheme", id, true);
    }, themes[name]);
    await this.page.locator(`.monaco-workbench.${themes[name]}`).waitFor();
  }

  /** Saves screenshots/SCENARIO-NAME.png. */
  screenshot(name) {
    return this.page.screenshot({ path: join(repository, "screenshots", `${this.name}-${name}.png`) });
  }

  /** Fails on any serious or critical accessibility finding in a webview. */
  async axe(frame) {
    if (!(await frame.evaluate("'axe' in window"))) await frame.evaluate(axe.source);
    const { violations } = await frame.evaluate("axe.run(document, { resultTypes: ['violations'] })");
    const findings = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.slice(0, 3).map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
    assert.equal(findings.length, 0, findings.join("\n\n"));
  }

  /** Takes a screenshot and runs axe in each look, then goes back to a wide, dark window. */
  async review(frame, name, looks = ["dark", "light", "high-contrast", "narrow"]) {
    for (const look of looks) {
      const theme = look === "narrow" ? "dark" : look;
      await this.theme(theme);
      if (look === "narrow") await this.page.setViewportSize({ ...viewport, width: 720 });
      await frame.locator(`body[data-vscode-theme-kind="vscode-${theme}"]`).waitFor();
      await frame.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 200)))");
      await this.screenshot(`${name}-${look}`);
      await this.axe(frame);
      if (look === "narrow") await this.page.setViewportSize(viewport);
    }
    await this.theme("dark");
  }

  async reload() {
    const started = this.driver.nextHost();
    await this.command("workbench.action.reloadWindow");
    await started;
  }

  /** Closes whatever a test left open, discarding edits. */
  reset() {
    return this.host(async (vscode) => {
      const run = vscode.commands.executeCommand;
      await run("workbench.action.closeQuickOpen");
      for (const document of vscode.workspace.textDocuments.filter(({ isDirty }) => isDirty)) {
        await vscode.window.showTextDocument(document);
        await run("workbench.action.revertAndCloseActiveEditor");
      }
      await run("workbench.action.closeAllEditors");
      await run("workbench.action.closePanel");
      await run("notifications.clearAll");
    });
  }
}
