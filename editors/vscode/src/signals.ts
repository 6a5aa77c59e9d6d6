import * as vscode from "vscode";
import type { Engines } from "./engines";
import type { Board } from "./protocol";

/** The count in the status bar, and the boards' notices as diagnostics. */
export function registerSignals(engines: Engines): vscode.Disposable[] {
  const status = vscode.window.createStatusBarItem("count", vscode.StatusBarAlignment.Left);
  status.name = "Punchlist";
  status.command = "punchlist.tasks.focus";
  const diagnostics = vscode.languages.createDiagnosticCollection("punchlist");

  const listener = engines.onChange(() => {
    const boards = engines.all.flatMap((engine) => engine.overview.boards);
    const sum = (name: keyof Board["counts"]) => boards.reduce((total, board) => total + board.counts[name], 0);
    const needs = sum("needs");
    const held = needs ? `, ${needs} for you` : "";
    const paused = boards.some((board) => board.paused) ? ", dispatch paused" : "";
    void vscode.commands.executeCommand("setContext", "punchlist.paused", Boolean(paused));
    status.text = `$(checklist) ${sum("completed")}/${sum("all") - sum("cancelled")} done${held}${paused}`;
    status.tooltip = `Punchlist: ${sum("active")} in progress, ${sum("ready")} ready`;
    if (sum("all")) status.show();
    else status.hide();

    diagnostics.clear();
    for (const { path, notices } of boards) {
      if (path) diagnostics.set(vscode.Uri.file(path), notices.map(asDiagnostic));
    }
  });
  return [status, diagnostics, listener];
}

function asDiagnostic({ line, text }: Board["notices"][number]): vscode.Diagnostic {
  const range = new vscode.Range(line - 1, 0, line - 1, 10_000);
  return Object.assign(new vscode.Diagnostic(range, text, vscode.DiagnosticSeverity.Warning), { source: "Punchlist" });
}
