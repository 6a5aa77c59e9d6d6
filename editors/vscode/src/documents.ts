import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Row } from "./tree";

const PLAIN = "punchlist";
/** The manifest gives a tab of this scheme the buttons Approve and Reject. */
const REVIEW = "punchlist-review";

/** Work as the person was shown it. */
export interface Shown {
  row: Row;
  head: string;
}

/** Diffs and logs, in tabs that cannot be edited. The diff of work in review never changes: new work gets a new tab. */
export class Documents implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly open = new Map<string, { text: string; shown?: Shown }>();
  private readonly followed = new Set<string>();

  register(): vscode.Disposable[] {
    return [
      ...[PLAIN, REVIEW].map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, this)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => hasTab(uri) || this.open.delete(uri.toString())),
    ];
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.open.get(uri.toString())?.text ?? "Open this again from the Punchlist side bar.";
  }

  shownAt(uri: vscode.Uri): Shown | undefined {
    return this.open.get(uri.toString())?.shown;
  }

  /** The task's diff that was opened last, among those that still have a tab. */
  shownOf(row: Row): Shown | undefined {
    const its = [...this.open].filter(([uri, { shown }]) => shown && place(shown.row) === place(row) && hasTab(uri));
    return its.at(-1)?.[1].shown;
  }

  async showDiff(row: Row): Promise<Shown | undefined> {
    const { text, head } = await row.engine.call("diff", { board: row.board.name, key: row.task.key });
    const uri = head ? reviewAddress({ row, head }) : address(row, "diff");
    const shown = head ? { row, head } : undefined;
    this.put(uri, text, shown);
    await vscode.window.showTextDocument(uri);
    return shown;
  }

  /** As Markdown, whose long lines wrap. Its first lines are empty, since the input box lies over them. */
  async showQuestion(row: Row, question: string): Promise<void> {
    const uri = address(row, "md");
    this.put(uri, `\n\n\n\n${question}\n`);
    await vscode.window.showTextDocument(uri);
  }

  async closeQuestion(row: Row): Promise<void> {
    await vscode.window.tabGroups.close(tabsOf(address(row, "md")));
  }

  /** The log grows for as long as its run lasts and its tab is open. */
  async showLog(row: Row): Promise<void> {
    const uri = address(row, "log");
    const load = async () => {
      const { text, alive } = await row.engine.call("log", { board: row.board.name, key: row.task.key });
      this.put(uri, text);
      return alive;
    };
    let alive = await load();
    await vscode.window.showTextDocument(uri);
    if (this.followed.has(uri.toString())) return;
    this.followed.add(uri.toString());
    try {
      while (alive) {
        await sleep(1000);
        alive = hasTab(uri) && (await load());
      }
    } finally {
      this.followed.delete(uri.toString());
    }
  }

  async close(shown: Shown): Promise<void> {
    await vscode.window.tabGroups.close(tabsOf(reviewAddress(shown)));
  }

  private put(uri: vscode.Uri, text: string, shown?: Shown): void {
    this.open.delete(uri.toString()); // so that the latest is last
    this.open.set(uri.toString(), { text, shown });
    this.changed.fire(uri);
  }
}

function place({ engine, board, task }: Row): string {
  return `${engine.folder.uri.toString()} ${board.name} ${task.key}`;
}

function address(row: Row, extension: string): vscode.Uri {
  const name = row.task.title.replace(/[/\\]/g, " ").slice(0, 40);
  return vscode.Uri.from({ scheme: PLAIN, path: `/${name}.${extension}`, query: place(row) });
}

/** The commit is in the query, since the editor takes addresses that differ only in the fragment for one tab. */
function reviewAddress({ row, head }: Shown): vscode.Uri {
  return address(row, "diff").with({ scheme: REVIEW, query: `${place(row)} ${head}` });
}

function tabsOf(uri: vscode.Uri | string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.toString() === uri.toString());
}

function hasTab(uri: vscode.Uri | string): boolean {
  return tabsOf(uri).length > 0;
}
