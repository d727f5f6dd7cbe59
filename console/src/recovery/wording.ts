/** The words for plans, steps and what was found. */
import { count } from "../ui/words";

const KINDS: Record<string, string> = {
  recover: "Recovery",
  drill: "Drill",
  undo: "Undo",
  fuzz: "Campaign",
  migrate: "Lineage table",
  publish: "Publication",
  retract: "Retraction",
};

export function kindOfWork(kind: string): string {
  return KINDS[kind] ?? kind;
}

/** To the server, a run that someone stopped has failed, and the step that it was at is blocked. */
export function shownStatus({ status, stopped }: { status: string; stopped?: boolean }): string {
  return stopped ? "stopped" : status;
}

/** A campaign has a step before its faults, and one after. */
export function sizeOfWork({ kind, steps }: { kind: string; steps: number }): string {
  return kind === "fuzz" ? count(steps - 2, "fault") : count(steps, "step");
}

/** A check with no name of its own is called by its query, on one line. */
export function isQuery(name: string, sql = ""): boolean {
  return name === sql.trim().replace(/\s+/g, " ");
}

/** A step's message, which names its failed checks. `queries` has their SQL, by name. */
export function withQueriesAsCode(message: string, queries: Record<string, string> = {}): string {
  return Object.keys(queries)
    .filter((name) => isQuery(name, queries[name]))
    .reduce((said, sql) => said.replace(`${sql}: `, () => `\`${sql}\`: `), message);
}

const ACTIONS: Record<string, string> = {
  sql: "run SQL",
  dbt: "build with dbt",
  command: "run a command",
  python: "call Python",
  http: "call a service",
  manual: "by hand",
  check: "check",
  none: "nothing to run",
  raise_incident: "raise an incident",
  resolve_incident: "resolve the incident",
  marker: "marker tag",
};

export function actionName(action: string): string {
  return ACTIONS[action] ?? action;
}
