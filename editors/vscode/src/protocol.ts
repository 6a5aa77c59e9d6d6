/** What `punchlist bridge` answers and announces. The engine's side is in src/punchlist/editor. */

export const PROTOCOL = 1;

export interface Task {
  id: string;
  title: string;
  about: string;
  more: string;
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
  counts: Record<"all" | "completed" | "active" | "ready" | "held", number> & { needs?: number };
  groups: Group[];
  notices: { line: number; text: string }[];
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
  | { method: "progress"; params: { run: number; kind: string; line: string } }
  | { method: "runAgent"; params: AgentRun }
  | { method: "cancelAgent"; params: { job: string } };

/** Each method's parameters and result. */
export interface Calls {
  hello: [{ storage: string | null }, { protocol: number; root: string }];
  storage: [{ storage: string | null }, null];
  tool: [{ name: string; arguments: object }, { text: string; refused: boolean }];
  prompt: [{ words: string }, string];
  dispatch: [{ run: number; answer: string | null; limits: Record<string, number> }, string[]];
  stop: [{ run: number }, null];
  agentEnded: [{ job: string; text: string; failed: boolean }, null];
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
