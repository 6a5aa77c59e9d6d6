import { existsSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Engines } from "./engines";
import type { Board } from "./protocol";
import { withoutLinks } from "./text";
import type { Row } from "./tree";

const FOOTER = /^<!-- punchlist store=(\w+) revision=\d+ -->/m;

/** Opens a board, at the line of a task or a notice if one is given. */
export async function openBoard(engines: Engines, { row }: { row?: Row } = {}): Promise<void> {
  const engine = row?.engine ?? engines.current();
  const boards = engine?.overview.boards ?? [];
  const board = row?.board ?? boards.find(({ counts }) => counts.all) ?? boards[0];
  const isMissing = board?.path && !existsSync(board.path);
  const path = isMissing ? await engine?.call("makeBoard", { board: board.name }) : board?.path;
  if (!path) return void vscode.window.showInformationMessage("There is no board: open a folder, and leave `board` on.");
  const document = await vscode.workspace.openTextDocument(path);
  const line = ((row && (await lineOf(row, document.getText()))) ?? 1) - 1;
  // By the time that the engine has found a row, the person may be typing elsewhere.
  const selection = new vscode.Range(line, 0, line, 0);
  await vscode.window.showTextDocument(document, { selection, preserveFocus: Boolean(row) });
}

async function lineOf({ engine, board, task }: Row, text: string): Promise<number | null | undefined> {
  if (task.kind === "notice") return board.notices.find((notice) => notice.key === task.key)?.line;
  return task.id === task.key ? engine.call("row", { board: board.name, key: task.key, text }) : null;
}

/** Keeps the tabs of boards on the live files, and sees that they can be saved. */
export function registerBoardTabs(engines: Engines): vscode.Disposable[] {
  const paths = new Map<string, string>();

  function follow(): void {
    for (const engine of engines.all) {
      for (const { name, path } of engine.overview.boards) {
        const id = `${engine.folder.uri.toString()} ${name}`;
        const before = paths.get(id);
        if (path) paths.set(id, path);
        if (path && before && before !== path) moveTab(before, path).catch(console.error);
      }
    }
  }

  /** The board that this document is, or is a copy of. */
  function boardOf(document: vscode.TextDocument): Board | undefined {
    const namesakes = engines.all
      .flatMap((engine) => engine.overview.boards)
      .filter(({ path }) => path && basename(path) === basename(document.fileName));
    const store = namesakes.length ? FOOTER.exec(document.getText())?.[1] : undefined;
    return namesakes.find((board) => board.store === store);
  }

  /** Between these two, the engine keeps a newer write of its own from failing the save. */
  async function tell(method: "saving" | "saved", document: vscode.TextDocument): Promise<void> {
    const real = (path: string | null) => realpath(path ?? "").catch(() => undefined);
    const saved = document.fileName.endsWith(".md") && (await real(document.fileName));
    for (const engine of saved ? engines.all : []) {
      for (const { name, path } of engine.overview.boards) {
        // The editor waits only so long, and stops asking an extension that makes it wait.
        if ((await real(path)) === saved) await Promise.race([engine.call(method, { board: name }).catch(console.error), sleep(1200)]);
      }
    }
  }

  async function warnOfCopy(document: vscode.TextDocument): Promise<void> {
    const path = boardOf(document)?.path;
    if (!path || (await realpath(path)) === (await realpath(document.fileName))) return;
    const text = `This file is a copy of the board, and its edits are not read. The board is ${path}.`;
    if (await vscode.window.showWarningMessage(withoutLinks(text), "Open the Board")) {
      await vscode.window.showTextDocument(vscode.Uri.file(path));
    }
  }

  return [
    engines.onChange(follow),
    vscode.workspace.onWillSaveTextDocument((event) => event.waitUntil(tell("saving", event.document))),
    vscode.workspace.onDidSaveTextDocument((document) => tell("saved", document)),
    vscode.workspace.onDidSaveTextDocument((document) => warnOfCopy(document).catch(console.error)),
  ];
}

/** Saving the old tab would make a second board, so the new file takes its place, with any unsaved typing. */
async function moveTab(from: string, to: string): Promise<void> {
  const old = vscode.Uri.file(from);
  const tabs = () =>
    vscode.window.tabGroups.all
      .flatMap((group) => group.tabs)
      .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.fsPath === old.fsPath);
  const [tab] = tabs();
  if (!tab) return;
  const { viewColumn } = tab.group;
  const moved = await vscode.workspace.openTextDocument(to);
  await vscode.window.showTextDocument(moved, { viewColumn, preview: false, preserveFocus: true });
  if (tab.isDirty) {
    const typed = await vscode.workspace.openTextDocument(old);
    const edit = new vscode.WorkspaceEdit();
    edit.replace(moved.uri, new vscode.Range(0, 0, moved.lineCount, 0), typed.getText());
    if (!(await vscode.workspace.applyEdit(edit))) return;
    await vscode.window.showTextDocument(typed, { viewColumn });
    await vscode.commands.executeCommand("workbench.action.revertAndCloseActiveEditor");
  }
  await vscode.window.tabGroups.close(tabs());
}
