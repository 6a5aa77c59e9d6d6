import * as vscode from "vscode";
import type { Engine } from "./engine";
import type { Engines } from "./engines";
import type { Board, Group, Task } from "./protocol";

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
/** By the kind of need, else by the group. */
const ICONS: Record<string, [string, string?]> = {
  question: ["question", "charts.yellow"],
  review: ["git-pull-request", "charts.green"],
  new_task: ["add", "charts.green"],
  failed: ["error", "charts.red"],
  queue: ["git-merge", "charts.yellow"],
  held: ["warning", "charts.red"],
  active: ["play-circle", "charts.yellow"],
  ready: ["circle-large-outline", "charts.blue"],
  completed: ["pass", "charts.green"],
  cancelled: ["circle-slash"],
};

export interface Row {
  engine: Engine;
  board: Board;
  task: Task;
}

type Item = vscode.TreeItem & { children?: () => Item[]; row?: Row };

export function registerTree(engines: Engines): vscode.Disposable[] {
  const view = vscode.window.createTreeView<Item>("punchlist.tasks", {
    treeDataProvider: {
      onDidChangeTreeData: engines.onChange,
      getTreeItem: (item) => item,
      getChildren(parent) {
        if (parent) return parent.children?.();
        const boards = engines.all.flatMap((engine) => boardItems(engine, engines));
        // One board needs no heading.
        return [...remedies(engines), ...((boards.length === 1 && boards[0]?.children?.()) || boards)];
      },
    },
  });
  function showState(): void {
    // A message wraps, where a row would be cut short.
    view.message = troubles(engines).join("\n") || undefined;
    const hasReported = engines.all.every((engine) => engine.hasReported);
    void vscode.commands.executeCommand("setContext", "punchlist.hasReported", hasReported);
  }
  showState();
  return [view, engines.onChange(showState)];
}

function troubles(engines: Engines): string[] {
  if (engines.locator.accept) return ["The Punchlist engine, a Python program, is not installed."];
  return engines.all.flatMap(({ folder, overview: { trouble } }) =>
    trouble ? [engines.all.length > 1 ? `${folder.name}: ${trouble}` : trouble] : [],
  );
}

function remedies(engines: Engines): Item[] {
  if (!troubles(engines).length) return [];
  const item = (label: string, icon: string, command: string, ...args: string[]): Item => ({
    label,
    iconPath: new vscode.ThemeIcon(icon),
    command: { command, title: label, arguments: args },
  });
  return [
    engines.locator.accept
      ? item("Install a private copy", "cloud-download", "punchlist.install")
      : item("Restart the engine", "debug-restart", "punchlist.restart"),
    item("Open the editor's settings", "gear", "workbench.action.openSettings", "@ext:punchlist.punchlist"),
  ];
}

function boardItems(engine: Engine, engines: Engines): Item[] {
  const several = engines.all.length > 1;
  return engine.overview.boards
    .filter((board) => board.groups.length)
    .map((board) => {
      const id = `${engine.folder.uri.toString()} ${board.name}`;
      return {
        id,
        label: several ? `${engine.folder.name}/${board.name}` : board.name,
        description: several && engine === engines.current() ? "agents work here" : undefined,
        collapsibleState: Expanded,
        children: () => board.groups.map((group) => groupItem(`${id} ${group.view}`, engine, board, group)),
      };
    });
}

function groupItem(id: string, engine: Engine, board: Board, group: Group): Item {
  return {
    id,
    label: group.label,
    description: String(group.total),
    collapsibleState: ["completed", "cancelled"].includes(group.view) ? Collapsed : Expanded,
    children: () => [
      ...group.tasks.map((task) => taskItem(id, group, { engine, board, task })),
      ...notShown(group.total - group.tasks.length),
    ],
  };
}

function notShown(count: number): Item[] {
  return count > 0 ? [{ label: `${count} more on the board` }] : [];
}

/** A subtask stands in the group of its own state, and also under its parent. */
function taskItem(above: string, group: Group, row: Row): Item {
  const { board, task } = row;
  const id = `${above} ${task.kind} ${task.id}`;
  const [icon, colour] = ICONS[task.kind] ?? ICONS[group.view] ?? ["watch"];
  const subtasks = board.groups
    .flatMap((its) => its.tasks.filter(({ parent }) => parent === task.id).map((child) => ({ its, child })))
    .filter(({ child }, index, all) => all.findIndex((other) => other.child.id === child.id) === index);
  return {
    id,
    row,
    label: task.title,
    description: task.about,
    tooltip: task.more,
    accessibilityInformation: { label: `${task.title}, ${task.about}` },
    contextValue: [task.kind, ...task.actions].join(" "),
    iconPath: new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    collapsibleState: task.subtasks ? Collapsed : None,
    children: () => [
      ...subtasks.map(({ its, child }) => taskItem(id, its, { ...row, task: child })),
      ...notShown(task.subtasks - subtasks.length),
    ],
    command: { command: "punchlist.openBoard", title: "Open the Board", arguments: [{ row }] },
  };
}
