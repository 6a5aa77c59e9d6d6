const vscode = require("vscode");

const textOf = (parts) => parts.map((part) => (part.content ? textOf(part.content) : (part.value ?? ""))).join("");

const model = {
  provideLanguageModelChatInformation: () => [
    {
      id: "scripted", name: "Scripted", family: "scripted", version: "1", maxInputTokens: 1e6, maxOutputTokens: 1e4,
      isDefault: true, isUserSelectable: true, capabilities: { toolCalling: true },
    },
  ],
  provideTokenCount: async () => 1,
  async provideLanguageModelChatResponse(_model, messages, options, progress) {
    const body = JSON.stringify({
      messages: messages.map(({ content }) => ({ role: content[0].content ? "tool" : "user", content: textOf(content) })),
      tools: (options.tools ?? []).map(({ name }) => ({ name })),
    });
    const response = await fetch(`${process.env.SCRIPTED_MODEL}/chat/completions`, { method: "POST", body });
    const { content, tool_calls: [call] = [] } = (await response.json()).choices[0].message;
    progress.report(
      call
        ? new vscode.LanguageModelToolCallPart(call.id, call.function.name, JSON.parse(call.function.arguments))
        : new vscode.LanguageModelTextPart(content),
    );
  },
};

// The loop of any agent. Sub-agents run through it too, with their own instructions.
async function agent(request, _context, stream, token) {
  const { User, Assistant } = vscode.LanguageModelChatMessage;
  const files = request.references.filter(({ value }) => value.path?.endsWith(".prompt.md"));
  const attached = await Promise.all(files.map(async ({ value }) => String(await vscode.workspace.fs.readFile(value))));
  const messages = [User([request.modeInstructions, ...attached, request.prompt].join("\n"))];
  while (!token.isCancellationRequested) {
    const response = await request.model.sendRequest(messages, { tools: vscode.lm.tools }, token);
    for await (const part of response.stream) {
      if (!part.callId) return stream.markdown(part.value);
      const options = { input: part.input, toolInvocationToken: request.toolInvocationToken };
      const { content } = await vscode.lm
        .invokeTool(part.name, options, token)
        .catch((error) => ({ content: [new vscode.LanguageModelTextPart(`Error: ${error.message}`)] }));
      messages.push(Assistant([part]), User([new vscode.LanguageModelToolResultPart(part.callId, content)]));
    }
  }
}

exports.activate = () => {
  vscode.lm.registerLanguageModelChatProvider("copilot", model);
  vscode.chat.createChatParticipant("tests.agent", agent);
  vscode.lm.selectChatModels({ vendor: "copilot" });
};
