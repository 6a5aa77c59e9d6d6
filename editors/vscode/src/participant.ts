import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { Engine } from "./engine";
import type { Engines } from "./engines";
import { type AgentRun, messageOf, type News } from "./protocol";
import * as settings from "./settings";
import { asQuotation, asText } from "./text";

let runs = 0;

export function registerParticipant(engines: Engines): vscode.Disposable {
  const participant = vscode.chat.createChatParticipant("punchlist.AgentTask", async (request, _, stream, token) => {
    try {
      await new Turn(await engines.forAgents(), request, stream, token).take();
      return {};
    } catch (error) {
      stream.markdown(asText(messageOf(error)));
      return { errorDetails: { message: "The request was not completed." } };
    }
  });
  participant.iconPath = new vscode.ThemeIcon("checklist");
  return participant;
}

/** The editor can register this tool well after it starts, which is no reason to fail a task. */
async function runSubagent(options: vscode.LanguageModelToolInvocationOptions<object>, token: vscode.CancellationToken) {
  const deadline = Date.now() + 60_000;
  for (;;) {
    try {
      return await vscode.lm.invokeTool("runSubagent", options, token);
    } catch (error) {
      const isMissing = messageOf(error).includes("runSubagent was not contributed");
      if (!isMissing || token.isCancellationRequested || Date.now() > deadline) throw error;
    }
    await sleep(1000);
  }
}

/** One request to @AgentTask. */
class Turn {
  private readonly run = ++runs;
  private readonly agents = new Map<string, vscode.CancellationTokenSource>();
  private wasPaused = false;

  constructor(
    private readonly engine: Engine,
    private readonly request: vscode.ChatRequest,
    private readonly stream: vscode.ChatResponseStream,
    private readonly token: vscode.CancellationToken,
  ) {}

  async take(): Promise<void> {
    const { engine, run } = this;
    const answer = this.request.prompt.trim() ? await this.interpret() : null;
    if (this.token.isCancellationRequested) return;
    const listeners = [
      engine.onNews((news) => this.hear(news)),
      this.token.onCancellationRequested(() => engine.call("stop", { run })),
    ];
    engine.dispatches++;
    this.notePause();
    try {
      const lines = await engine.call("dispatch", { run, answer, limits: settings.limits(engine.folder) });
      this.close(lines);
    } finally {
      engine.dispatches--;
      for (const agent of this.agents.values()) agent.cancel();
      for (const listener of listeners) listener.dispose();
    }
  }

  private close(lines: string[]): void {
    this.say(...lines);
    if (this.token.isCancellationRequested) void vscode.window.showInformationMessage(lines[0] ?? "Stopped.");
    else if (lines.some((line) => line.startsWith("Needs you"))) {
      this.stream.button({ command: "punchlist.tasks.focus", title: "Show What Needs You" });
    }
  }

  private async interpret(): Promise<string> {
    this.stream.progress("Reading the request");
    const prompt = await this.engine.call("prompt", { words: this.request.prompt });
    const response = await this.request.model.sendRequest([vscode.LanguageModelChatMessage.User(prompt)], {}, this.token);
    let answer = "";
    for await (const part of response.text) answer += part;
    return answer;
  }

  private hear({ method, params }: News): void {
    if (method === "overview") this.notePause();
    if (method === "cancelAgent") this.agents.get(params.job)?.cancel();
    if (method === "runAgent" && params.run === this.run) this.host(params).catch(() => undefined);
    if (method === "progress" && params.run === this.run) {
      this.say(params.kind === "order" ? params.line : `  ${params.line}`);
      if (params.words && !this.token.isCancellationRequested) this.stream.markdown(asQuotation(params.words));
    }
  }

  private notePause(): void {
    const isPaused = this.engine.overview.boards.some((board) => board.paused);
    if (isPaused && !this.wasPaused && !this.token.isCancellationRequested) {
      this.stream.button({ command: "punchlist.resume", title: "Resume Dispatch" });
    }
    this.wasPaused = isPaused;
  }

  /** The stream is closed after Stop. */
  private say(...lines: string[]): void {
    if (!this.token.isCancellationRequested) this.stream.markdown(lines.map(asText).join(""));
  }

  private async host({ job, agent, prompt, title }: AgentRun): Promise<void> {
    const source = new vscode.CancellationTokenSource();
    this.agents.set(job, source);
    const input = { prompt, description: title, agentName: agent };
    const { toolInvocationToken } = this.request;
    const ending = await runSubagent({ input, toolInvocationToken }, source.token).then(
      ({ content }) => ({
        text: content.map((part) => (part instanceof vscode.LanguageModelTextPart ? part.value : "")).join(""),
        failed: false,
      }),
      (error: unknown) => ({ text: messageOf(error), failed: true }),
    );
    this.agents.delete(job);
    // After Stop, the engine must not count this as a failed attempt.
    if (!this.token.isCancellationRequested) await this.engine.call("agentEnded", { job, ...ending });
  }
}
