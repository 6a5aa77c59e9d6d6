import * as vscode from "vscode";

const BOARD = /^<!-- punchlist /m;
const CELL = /(?<!\\)\|/;

/** The editor reloads a file as one edit, from its first change to its last, and throws a cursor between them to the end. */
export function registerCursorKeeping(): vscode.Disposable[] {
  const texts = new WeakMap<vscode.TextDocument, string>();
  const places = new WeakMap<vscode.TextEditor, (readonly vscode.Selection[])[]>(); // the last two, latest first
  const remember = (document: vscode.TextDocument) => document.fileName.endsWith(".md") && texts.set(document, document.getText());
  vscode.workspace.textDocuments.forEach(remember);

  function keep({ document, contentChanges: [change], reason }: vscode.TextDocumentChangeEvent): void {
    const before = texts.get(document);
    if (!change || before === undefined) return;
    remember(document);
    if (document.isDirty || reason || !BOARD.test(change.text)) return;
    const [old, now] = [before.split(/\r?\n/), document.getText().split(/\r?\n/)];
    const end = document.positionAt(change.rangeOffset + change.text.length);
    for (const editor of vscode.window.visibleTextEditors.filter((each) => each.document === document)) {
      // We may hear of the throw before we hear of the reload.
      const selections = places.get(editor)?.find(([first]) => !first?.active.isEqual(end));
      if (!selections) continue;
      editor.selections = selections.map(
        ({ anchor, active }) => new vscode.Selection(moved(anchor, old, now), moved(active, old, now)),
      );
    }
  }

  return [
    vscode.workspace.onDidOpenTextDocument(remember),
    vscode.workspace.onDidChangeTextDocument(keep),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor, selections }) =>
      places.set(textEditor, [selections, ...(places.get(textEditor) ?? []).slice(0, 1)]),
    ),
  ];
}

/** The same place in the same cell of the same row, which is known by its first cell. */
function moved({ line, character }: vscode.Position, old: string[], now: string[]): vscode.Position {
  const text = old[line] ?? "";
  const name = (row: string) => (row.split(CELL)[1] ?? row).trim();
  const nearest = (fits: (row: string) => boolean) =>
    now.flatMap((row, at) => (fits(row) ? [at] : [])).sort((a, b) => Math.abs(a - line) - Math.abs(b - line))[0];
  const at = nearest((row) => row === text) ?? nearest((row) => name(row) === name(text)) ?? line;
  const typed = text.slice(0, character).split(CELL);
  const passed = (now[at] ?? "").split(CELL).slice(0, typed.length - 1);
  return new vscode.Position(at, [...passed, typed.at(-1)].join("|").length);
}
