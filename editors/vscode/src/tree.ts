import * as vscode from "vscode";
import type { Engine } from "./engine";
import type { Engines } from "./engines";
import type { Board, Group, Task } from "./protocol";

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
const ICONS: Record<string, [string, string?]> = {
  held: ["warning", "charts.red"],
  active: ["play-circle", "charts.yellow"],
  ready: ["circle-large-outline", "charts.blue"],
  completed: ["pass", "charts.green"],
};

type Item = vscode.TreeItem & { children?: Item[] };

export function registerTree(engines: Engines): vscode.Disposable {
  return vscode.window.registerTreeDataProvider<Item>("punchlist.tasks", {
    onDidChangeTreeData: engines.onChange,
    getTreeItem: (item) => item,
    getChildren(parent) {
      if (parent) return parent.children;
      const items = engines.all.flatMap((engine) => itemsOf(engine, engines));
      // One board needs no heading.
      return items.length === 1 && items[0]?.children ? items[0].children : items;
    },
  });
}

function itemsOf(engine: Engine, engines: Engines): Item[] {
  const { boards, trouble } = engine.overview;
  if (trouble) return [{ label: trouble, tooltip: trouble, iconPath: new vscode.ThemeIcon("error") }];
  const several = engines.all.length > 1;
  return boards
    .filter((board) => board.counts.all)
    .map((board) => {
      const id = `${engine.folder.uri.toString()} ${board.name}`;
      return {
        id,
        label: several ? `${engine.folder.name}/${board.name}` : board.name,
        description: several && engine === engines.current() ? "agents work here" : undefined,
        collapsibleState: Expanded,
        children: board.groups.map((group) => groupItem(`${id} ${group.view}`, board, group)),
      };
    });
}

function groupItem(id: string, board: Board, group: Group): Item {
  const more = group.total - group.tasks.length;
  const tasks = group.tasks.map((task) => taskItem(`${id} ${task.id}`, board, group, task));
  return {
    id,
    label: group.label,
    description: String(group.total),
    collapsibleState: group.view === "completed" ? Collapsed : Expanded,
    children: more ? [...tasks, { label: `${more} more on the board` }] : tasks,
  };
}

function taskItem(id: string, board: Board, group: Group, task: Task): Item {
  const [icon, colour] = ICONS[group.view] ?? ["watch"];
  return {
    id,
    label: task.title,
    description: task.about,
    tooltip: task.more,
    iconPath: new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    command: { command: "punchlist.openBoard", title: "Open the Board", arguments: [{ path: board.path, task }] },
  };
}

/** Opens a board, at a task's row if one is given. */
export async function openBoard(engines: Engines, target?: { path?: string | null; task?: Task }): Promise<void> {
  const path = target?.path ?? engines.current()?.overview.boards.find((board) => board.counts.all)?.path;
  if (!path) return void vscode.window.showInformationMessage("There is no board yet. It appears with the first task.");
  const document = await vscode.workspace.openTextDocument(path);
  const lines = document.getText().split("\n");
  const title = target?.task?.title;
  const rows = title ? [`\`${title}\``, title].map((text) => lines.findIndex((line) => line.includes(text))) : [];
  const row = rows.find((index) => index >= 0) ?? 0;
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(row, 0, row, 0) });
}
