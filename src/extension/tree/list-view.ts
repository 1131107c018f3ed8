import * as vscode from "vscode";
import { isSkipped } from "../discovery";
import type { Services } from "../services";

/** A job that writes a file changes it many times a second. */
const SETTLING_IN_MS = 400;

/** A line under an item. */
interface Fact {
  fact: string;
}

interface Source<Node> {
  list(): Promise<Node[]>;
  /** In place of the lines of facts. */
  children?(node: Node): Promise<Node[]>;
  item(node: Node): vscode.TreeItem | Promise<vscode.TreeItem>;
  /** The files whose coming, going or change refreshes the list. */
  pattern?: string;
}

/** A view of the Tokenloom container. It looks at the workspace only once it has been shown. */
export class ListView<Node extends object> {
  private readonly changed = new vscode.EventEmitter<Node | Node[] | undefined>();
  private readonly view: vscode.TreeView<Node | Fact>;
  /** The nodes that VS Code has, with their JSON from before any item was made of them. */
  private shown?: { nodes: Node[]; json: string };
  private watcher?: vscode.FileSystemWatcher;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly services: Services,
    id: `tokenloom.${string}`,
    private readonly source: Source<Node>,
  ) {
    const treeDataProvider: vscode.TreeDataProvider<Node | Fact> = {
      onDidChangeTreeData: this.changed.event,
      getChildren: (parent) =>
        services.guard<(Node | Fact)[]>(() => {
          if (!parent) return this.list();
          return (
            source.children?.(parent as Node) ??
            ((parent as { facts?: string[] }).facts ?? []).map((fact) => ({ fact }))
          );
        }),
      getTreeItem: (node) =>
        "fact" in node ? { label: "", description: node.fact, tooltip: node.fact } : source.item(node),
    };
    this.view = vscode.window.createTreeView(id, { treeDataProvider, canSelectMany: true });
    services.context.subscriptions.push(
      this.view,
      services.projects.onDidChange(() => this.refresh()),
      // Data outside the workspace, or of a kind that is not looked for, has no watcher.
      vscode.window.onDidChangeWindowState(
        ({ focused, active }) => focused && active && this.view.visible && this.refreshSoon(),
      ),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** One node, or the whole list. */
  refresh(node?: Node): void {
    if (node || !this.shown || !this.view.visible) this.changed.fire(node);
    else void this.services.guard(() => this.refreshAll());
  }

  /** While VS Code replaces a list, an open context menu loses its item. So the same nodes are only drawn again. */
  private async refreshAll(): Promise<void> {
    const json = JSON.stringify(await this.source.list());
    this.changed.fire(json === this.shown?.json && this.shown.nodes.length > 0 ? this.shown.nodes : undefined);
  }

  refreshSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.refresh();
    }, SETTLING_IN_MS);
  }

  private async list(): Promise<Node[]> {
    if (this.source.pattern && !this.watcher) {
      this.watcher = vscode.workspace.createFileSystemWatcher(this.source.pattern);
      for (const event of [this.watcher.onDidCreate, this.watcher.onDidChange, this.watcher.onDidDelete]) {
        event(({ fsPath }) => isSkipped(fsPath) || this.refreshSoon());
      }
      this.services.context.subscriptions.push(this.watcher);
    }
    const nodes = await this.source.list();
    this.shown = { nodes, json: JSON.stringify(nodes) };
    return nodes;
  }
}
