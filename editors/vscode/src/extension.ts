import * as vscode from "vscode";
import { registerActions } from "./actions";
import { openBoard, registerBoardTabs } from "./boards";
import { registerCursorKeeping } from "./cursor";
import { Engines } from "./engines";
import { registerParticipant } from "./participant";
import { registerSignals } from "./signals";
import { registerTerminalPath } from "./terminal";
import { registerServers, registerTools } from "./tools";
import { registerTree } from "./tree";

/** The manifest keeps this from being called in an untrusted workspace. */
export function activate(context: vscode.ExtensionContext): void {
  const engines = new Engines(context);
  context.subscriptions.push(
    engines,
    ...registerTools(context.extension, engines),
    registerServers(engines),
    registerParticipant(engines),
    ...registerTree(engines),
    ...registerActions(engines),
    ...registerBoardTabs(engines),
    ...registerCursorKeeping(),
    registerTerminalPath(context, engines),
    ...registerSignals(engines),
    vscode.commands.registerCommand("punchlist.openBoard", openBoard.bind(undefined, engines)),
    vscode.commands.registerCommand("punchlist.install", () => engines.locator.accept?.()),
    vscode.commands.registerCommand("punchlist.chooseFolder", () => engines.choose()),
    vscode.commands.registerCommand("punchlist.restart", () => engines.all.forEach((engine) => engine.restart())),
  );
}
