/** Say in the console's terms what the server says in the command line's. */
import { Problem } from "../api/client";
import { count } from "../ui/words";

// Only whole phrases of Lineal's own, since a message may quote a name or another program.
const PHRASES: [RegExp, string][] = [
  [/(plan again with|right:) --allow-empty (.+)/g, "$1 $2 under “May be empty”"],
  [/plan again with --skip-check (.+)/g, "plan again with $1 under “Skip checks”"],
  [/^--skip-check names it/g, "it is under “Skip checks”"],
  [/--keep is for history/g, "“Keep history” is for history"],
  [/--keep (.+?)\); /g, "$1 under “Keep history”); "],
  [/\(--snapshot (\S+) uses one/g, "(choosing snapshot $1 uses one"],
  [/chosen with (--snapshot ID|"snapshot")/g, "chosen under “Snapshots”"],
  [/; see --max-faults\./g, "; “Most faults” sets how many."],
  [/For speed: --sample (\d+)/g, "For speed, set “Sample” to $1."],
  [/(Plan again|choose another|Make a new plan) with `lineal \w+`/g, "$1"],
  [/`lineal undo \w+` does that/g, "“Undo” does that"],
  [/`lineal recover ASSET` rebuilds/g, "A recovery rebuilds"],
  [/`lineal (plans|runs|snapshots)` lists them/g, "The Recovery page lists them"],
  [/; `lineal runs` shows how it ends/g, ""],
  [/See `lineal verify \w+`/g, "See “Evidence”"],
  [/`lineal show ASSET` lists/g, "An asset's page lists"],
  [/GET \/api\/v1\/assets lists/g, "The Assets page lists"],
  [/Send events, or POST \/api\/v1\/scan/g, "Run `lineal scan` in your project"],
  [/with "target" in POST \/api\/v1\/scan/g, "with `lineal scan --target NAME`"],
  [/another "target"/g, "another “dbt target”"],
  [/Reset it first: `lineal demo --reset`/g, "Reset it first"],
];

export function inBrowser(text: string): string {
  return PHRASES.reduce((said, [phrase, instead]) => said.replace(phrase, instead), text);
}

export function reworded(error: Error): Error {
  return error instanceof Problem
    ? new Problem(inBrowser(error.message), inBrowser(error.hint), error.status)
    : error;
}

/** A finding such as "it is missing", as a sentence. */
export function sentence(text: string): string {
  const said = text.replace(
    /^(it|its|a|an|the|there|whatever|in|only|tied|restored) /,
    (word) => word[0]!.toUpperCase() + word.slice(1),
  );
  return /[.!?…]$/.test(said) ? said : `${said}.`;
}

const KINDS: Record<string, string> = {
  recover: "Recovery",
  drill: "Drill",
  undo: "Undo",
  fuzz: "Campaign",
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
};

export function actionName(action: string): string {
  return ACTIONS[action] ?? action;
}

export function some(names: readonly string[], most = 3): string {
  const more =
    names.length > most ? ` and ${(names.length - most).toLocaleString("en-US")} more` : "";
  return names.slice(0, most).join(", ") + more;
}
