import { execFile } from "node:child_process";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

const run = promisify(execFile);
const WINDOWS = process.platform === "win32";
const PYTHONS = WINDOWS ? ["py", "python"] : ["python3", "python3.13", "python3.12", "python3.11"];

async function firstThatRuns(programs: string[], ...args: string[]): Promise<string | undefined> {
  for (const program of programs) {
    if (await run(program, args).then(Boolean, () => false)) return program;
  }
  return undefined;
}

/** Finds the engine: the setting, else PATH, else a private copy that it offers to install. */
export class Locator {
  private search: Promise<string> | undefined;

  constructor(private readonly context: vscode.ExtensionContext) {}

  async find(folder: vscode.WorkspaceFolder): Promise<string> {
    const chosen = vscode.workspace.getConfiguration("punchlist", folder).get<string>("path");
    // All folders share one search, and so one offer.
    return chosen || (this.search ??= this.look().finally(() => (this.search = undefined)));
  }

  private async look(): Promise<string> {
    const wheels = this.context.asAbsolutePath("engine");
    const [wheel = ""] = await readdir(wheels);
    const home = join(this.context.globalStorageUri.fsPath, wheel.replace(/\.whl$/, ""));
    const inHome = (name: string) => join(home, WINDOWS ? "Scripts" : "bin", name);
    const found = await firstThatRuns(["punchlist", inHome("punchlist")], "--version");
    if (found) return found;

    const offer = "Punchlist needs its engine, a Python program. Install a private copy? pip downloads what it needs.";
    if (!(await vscode.window.showInformationMessage(offer, "Install"))) {
      throw new Error("The Punchlist engine is not installed. Put punchlist on PATH, or set punchlist.path.");
    }
    const progress = { location: vscode.ProgressLocation.Notification, title: "Installing Punchlist" };
    await vscode.window.withProgress(progress, async () => {
      const python = await firstThatRuns(PYTHONS, "-I", "-c", "import sys; sys.exit(sys.version_info < (3, 11))");
      if (!python) throw new Error("Punchlist needs Python 3.11 or later on PATH.");
      await run(python, ["-I", "-m", "venv", "--clear", home]);
      await run(inHome("python"), ["-I", "-m", "pip", "install", "--quiet", join(wheels, wheel)]);
    });
    return inHome("punchlist");
  }
}
