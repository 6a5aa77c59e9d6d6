import * as vscode from "vscode";

export const STORAGE = "agentTaskTools.storageFolder";
const LIMITS = {
  concurrency: "agentTask.dispatchConcurrency",
  task_retries: "agentTask.dispatchTaskMaxRetries",
  total_retries: "agentTask.dispatchTotalMaxRetries",
};

/** A setting that the user has not set is left to punchlist.toml, whose defaults are the same. */
function chosen(name: string, folder: vscode.WorkspaceFolder): unknown {
  const settings = vscode.workspace.getConfiguration(undefined, folder);
  const layers = settings.inspect(name);
  const isSet = (layers?.workspaceFolderValue ?? layers?.workspaceValue ?? layers?.globalValue) !== undefined;
  return isSet ? settings.get(name) : undefined;
}

export function storage(folder: vscode.WorkspaceFolder): string | null {
  return (chosen(STORAGE, folder) as string | undefined) ?? null;
}

export function limits(folder: vscode.WorkspaceFolder): Record<string, number> {
  const entries = Object.entries(LIMITS).map(([key, name]) => [key, chosen(name, folder)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as Record<string, number>;
}
