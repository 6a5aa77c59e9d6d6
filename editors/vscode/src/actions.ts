import * as vscode from "vscode";
import { Documents, type Shown } from "./documents";
import type { Engines } from "./engines";
import { type Action, messageOf } from "./protocol";
import { withoutIcons, withoutLinks } from "./text";
import type { Row } from "./tree";

/** Work that a verdict is about. It is `unread` if its diff was opened only just now. */
type Judged = Shown & { unread?: true };

const DOUBLE_CLICK = 1500; // milliseconds, with room for a busy machine
const LONGEST_PROMPT = 300; // characters
let openedForVerdictAt = 0;

export function registerActions(engines: Engines): vscode.Disposable[] {
  const documents = new Documents();
  const onRow: Record<string, (row: Row) => Promise<unknown>> = {
    answer: (row) => answer(documents, row),
    stop: (row) => ask(row, "stop", "Stop", "This ends the run and keeps its work. You can give a reason."),
    retry: (row) => act(row, "retry"),
    stopWaiting: (row) => act(row, "stopWaiting"),
    dismiss: (row) => act(row, "dismiss"),
    apply: (row) => act(row, "apply"),
    taken: (row) => act(row, "taken"),
    land: (row) => withProgress("Landing", () => act(row, "land")),
    log: (row) => documents.showLog(row),
    diff: (row) => documents.showDiff(row),
    approve: async (row) => approve(documents, await workOfRow(documents, row)),
    reject: async (row) => reject(documents, await workOfRow(documents, row)),
  };
  return [
    ...documents.register(),
    ...Object.entries(onRow).map(([name, run]) => command(name, (item?: { row: Row }) => run(rowOf(item)))),
    command("pause", () => pause(engines, true)),
    command("resume", () => pause(engines, false)),
    command("approveDiff", (uri?: vscode.Uri) => approve(documents, workOfTab(documents, uri))),
    command("rejectDiff", (uri?: vscode.Uri) => reject(documents, workOfTab(documents, uri))),
  ];
}

function command(name: string, run: (target: never) => Promise<unknown>): vscode.Disposable {
  return vscode.commands.registerCommand(`punchlist.${name}`, async (target: never) => {
    try {
      await run(target);
    } catch (error) {
      void vscode.window.showErrorMessage(withoutLinks(messageOf(error)));
    }
  });
}

/** The editor passes no item for a button that is pressed while it redraws the tree. */
function rowOf(item?: { row: Row }): Row {
  if (!item) throw new Error("The side bar changed just then, so nothing was done. Press the button again.");
  return item.row;
}

async function act({ engine, board, task }: Row, action: Action, more: { text?: string; head?: string } = {}) {
  const result = await engine.call("act", { board: board.name, key: task.key, stamp: task.stamp, action, ...more });
  // A notification covers the chat's buttons, so it is kept for results that the side bar does not show.
  if (action === "approve" || action === "land") void vscode.window.showInformationMessage(withoutLinks(result));
  else vscode.window.setStatusBarMessage(withoutIcons(result), 8000);
}

async function withProgress(title: string, work: () => Promise<void>): Promise<void> {
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Notification, title: withoutLinks(title) }, work);
}

/** Resuming is for every folder, since the status bar does not say which one is paused. */
async function pause(engines: Engines, paused: boolean): Promise<void> {
  for (const engine of paused ? [await engines.forAgents()] : engines.all) {
    const [board] = engine.overview.boards;
    if (board && board.paused !== paused) await engine.call("pause", { board: board.name, paused });
  }
}

/** The input box has room for a line or two, so a longer question opens in a tab. */
async function answer(documents: Documents, row: Row): Promise<void> {
  const question = row.task.text ?? "";
  const isLong = question.length > LONGEST_PROMPT || question.includes("\n");
  if (isLong) await documents.showQuestion(row, question);
  if (await ask(row, "answer", "Answer", isLong ? "The question is in the tab below." : question)) {
    await documents.closeQuestion(row);
  }
}

/** Asks for the action's text. A refusal shows in the box, with what was typed. False if the person gave up. */
async function ask(row: Row, action: Action, verb: string, prompt: string, head?: string): Promise<boolean> {
  const title = `${verb}: ${row.task.title}`;
  let text: string | undefined = "";
  for (;;) {
    const plain = withoutIcons(withoutLinks(prompt));
    text = await vscode.window.showInputBox({ title, prompt: plain, value: text, ignoreFocusOut: true });
    if (text === undefined) return false;
    try {
      await act(row, action, { text, head });
      return true;
    } catch (error) {
      prompt = messageOf(error);
      row = latest(row, action);
    }
  }
}

/** The row as the side bar has it now, if it still offers the action. */
function latest(row: Row, action: Action): Row {
  const board = row.engine.overview.boards.find(({ name }) => name === row.board.name);
  const tasks = board?.groups.flatMap((group) => group.tasks);
  const task = tasks?.find(({ key, actions }) => key === row.task.key && actions.includes(action));
  return task ? { ...row, task } : row;
}

async function workOfRow(documents: Documents, row: Row): Promise<Judged> {
  if (row.task.kind === "new_task") return { row, head: "" };
  const shown = documents.shownOf(row);
  if (shown && Date.now() > openedForVerdictAt + DOUBLE_CLICK) return shown;
  openedForVerdictAt = Date.now();
  const opened = await documents.showDiff(row);
  if (opened) return { ...opened, unread: true };
  throw new Error("This work no longer waits for review.");
}

/** The palette names no tab, and means the active one. */
function workOfTab(documents: Documents, uri = vscode.window.activeTextEditor?.document.uri): Judged {
  const shown = uri && documents.shownAt(uri);
  if (shown) return shown;
  throw new Error("Open the diff from the Punchlist side bar first.");
}

async function approve(documents: Documents, work: Judged): Promise<void> {
  const { row, head, unread } = work;
  const question = withoutLinks(`This is the work on "${row.task.title}". Approve it?`);
  if (unread && !(await vscode.window.showInformationMessage(question, "Approve"))) return;
  await withProgress(`Approving ${row.task.title}`, () => act(row, "approve", { head }));
  await documents.close(work);
}

async function reject(documents: Documents, work: Judged): Promise<void> {
  const prompt = work.head ? "Why? The agent's next prompt starts with your words." : "Why? This cancels the task.";
  if (await ask(work.row, "reject", "Reject", prompt, work.head)) await documents.close(work);
}
