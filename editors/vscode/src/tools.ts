import * as vscode from "vscode";
import type { Engines } from "./engines";

interface Manifest {
  contributes: { languageModelTools: { name: string; displayName: string; tags: string[] }[] };
}

/** The table tools, as the manifest has them from the engine's declarations. */
export function registerTools(extension: vscode.Extension<unknown>, engines: Engines): vscode.Disposable[] {
  return (extension.packageJSON as Manifest).contributes.languageModelTools.map(({ name, displayName, tags }) =>
    vscode.lm.registerTool<object>(name, {
      prepareInvocation({ input }) {
        const message = new vscode.MarkdownString("Every task that matches this filter will be deleted:");
        message.appendCodeblock(JSON.stringify(input), "json");
        const confirmation = { confirmationMessages: { title: "Delete tasks?", message } };
        return { invocationMessage: displayName, ...(tags.includes("destructive") && confirmation) };
      },
      async invoke({ input }) {
        const { text, refused } = await (await engines.forAgents()).call("tool", { name, arguments: input });
        if (refused) throw new Error(text);
        return new vscode.LanguageModelToolResult([new vscode.LanguageModelTextPart(text)]);
      },
    }),
  );
}

/** The core tools, as an MCP server for each project. */
export function registerServers(engines: Engines): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const working = () => engines.all.filter((engine) => engine.overview.boards.length);
  let offered = "";
  engines.onChange(() => {
    const before = offered;
    offered = JSON.stringify(working().map((engine) => engine.folder.uri));
    if (offered !== before) changed.fire();
  });
  return vscode.lm.registerMcpServerDefinitionProvider("punchlist", {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () =>
      Promise.all(
        working().map(async (engine) => {
          const { program, root } = await engine.started();
          const label = engines.all.length > 1 ? `Punchlist (${engine.folder.name})` : "Punchlist";
          return new vscode.McpStdioServerDefinition(label, program, ["mcp", "-C", root]);
        }),
      ),
  });
}
