/** What `punchlist bridge` answers and announces. The engine's side is in src/punchlist/interfaces/vscode. */

export const PROTOCOL = 1;
export const FEATURES = 3;

export type Action = "answer" | "retry" | "stop" | "approve" | "reject" | "stopWaiting" | "dismiss" | "apply" | "taken" | "land";

/** A row of the side bar, as the engine names it. */
export interface Key {
  board: string;
  key: string;
}

export interface Task {
  id: string;
  key: string;
  /** "task", or the kind of need. */
  kind: string;
  parent: string | null;
  subtasks: number;
  title: string;
  about: string;
  more: string;
  /** What a need asks. */
  text?: string;
  /** An action is refused if the task has moved on from this. */
  stamp: number | null;
  actions: (Action | "log" | "diff")[];
}

export interface Group {
  view: string;
  label: string;
  total: number;
  tasks: Task[];
}

export interface Board {
  name: string;
  path: string | null;
  store: string | null;
  counts: Record<"all" | "completed" | "cancelled" | "active" | "ready" | "needs", number>;
  paused: boolean;
  groups: Group[];
  notices: { key: string; line: number; text: string }[];
}

export interface Overview {
  boards: Board[];
  trouble: string | null;
}

export interface AgentRun {
  run: number;
  job: string;
  agent: string;
  prompt: string;
  title: string;
}

export type News =
  | { method: "overview"; params: Overview }
  | { method: "warning"; params: { text: string } }
  | { method: "progress"; params: { run: number; kind: string; line: string; words?: string } }
  | { method: "runAgent"; params: AgentRun }
  | { method: "cancelAgent"; params: { job: string } };

/** Each method's parameters and result. */
export interface Calls {
  hello: [{ storage: string | null }, { protocol: number; features?: number; root: string }];
  storage: [{ storage: string | null }, null];
  tool: [{ name: string; arguments: object }, { text: string; refused: boolean }];
  prompt: [{ words: string }, string];
  dispatch: [{ run: number; answer: string | null; limits: Record<string, number> }, string[]];
  act: [Key & { action: Action; stamp: number | null; text?: string; head?: string }, string];
  diff: [Key, { text: string; head: string | null }];
  log: [Key, { text: string; alive: boolean }];
  row: [Key & { text: string }, number | null];
  pause: [{ board: string; paused: boolean }, null];
  makeBoard: [{ board: string }, string | null];
  saving: [{ board: string }, null];
  saved: [{ board: string }, null];
  stop: [{ run: number }, null];
  agentEnded: [{ job: string; text: string; failed: boolean }, null];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
