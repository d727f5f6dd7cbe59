/** Faults, verdicts and tests, as the pages of a campaign sort and name them. */
import type { Schemas } from "../api/client";
import { href } from "../shell/address";

export type Campaign = Schemas["CampaignRun"];
export type Result = Schemas["FaultResult"];
type Fault = Pick<Result, "kind" | "asset" | "column" | "other">;

/** The worst first, each with what it means. */
export const VERDICTS: [Result["verdict"], string][] = [
  ["missed", "Data downstream changed, and no test noticed."],
  ["warned", "A test only warned."],
  ["caught", "A test failed."],
  ["crashed", "A model failed to build, which counts as noticed."],
  ["harmless", "Nothing downstream changed, and no test fired."],
  ["invalid", "The fault could not be made."],
];

/** Also the id of its step. */
export function idOf({ kind, asset, column, other }: Fault): string {
  return [kind, asset, column, other].filter((part) => part !== null).join(":");
}

export function kindOfFault(kind: string): string {
  return kind.replaceAll("_", " ");
}

/** Rounded down, so that 100% means all. */
export function percent({ caught, total }: Schemas["Score"]): string {
  return total ? `${Math.floor((100 * caught) / total)}%` : "No score";
}

/** The order for a campaign like this one. A plan holds its faults, and not how they were chosen. */
export function planAgain(
  earlier: Pick<Campaign, "seed" | "sample" | "min_score"> & { faults: Fault[] },
  write: boolean,
): string {
  const { seed, sample, min_score, faults } = earlier;
  const tables = [...new Set(faults.map(({ asset }) => asset))];
  return href("/fuzz", {
    asset: tables.length > 50 ? [] : tables,
    kind: [...new Set(faults.map(({ kind }) => kind))],
    max: String(faults.length || ""),
    seed: String(seed || ""),
    sample: String(sample ?? ""),
    min: String(min_score ?? ""),
    write: write ? "1" : null,
  });
}

export type Effect = "catches" | "warns" | "new";

/** What each test did about a fault. After a crash, `caught_by` names models, which are no tests. */
export function effectsOf({
  verdict,
  caught_by,
  warned_by,
  improved_by,
}: Pick<Result, "verdict" | "caught_by" | "warned_by" | "improved_by">) {
  const effects = new Map<string, Effect>(warned_by.map((name) => [name, "warns"]));
  for (const name of verdict === "crashed" ? [] : caught_by) effects.set(name, "catches");
  if (improved_by) effects.set(improved_by, "new");
  return effects;
}

export interface Test {
  name: string;
  /** Its heading in the matrix, such as 3 or N2. */
  tag: string;
  isNew: boolean;
  /** On how many faults it fired. */
  fired: number;
}

/** The new ones and then the project's, each with those that fired most first. */
export function testsOf({ tests, new_tests, faults }: Campaign): Test[] {
  const fired = new Map<string, number>();
  for (const name of faults.flatMap((fault) => [...effectsOf(fault).keys()]))
    fired.set(name, (fired.get(name) ?? 0) + 1);
  const fresh = new Set(new_tests.map(({ name }) => name));
  const own = [...new Set([...tests, ...fired.keys()])].filter((name) => !fresh.has(name));
  const ranked = (names: string[], isNew: boolean) =>
    names
      .map((name) => ({ name, isNew, fired: fired.get(name) ?? 0 }))
      .sort((a, b) => b.fired - a.fired || (a.name < b.name ? -1 : 1))
      .map((test, at) => ({ ...test, tag: `${isNew ? "N" : ""}${at + 1}` }));
  return [...ranked([...fresh], true), ...ranked(own, false)];
}

export function matches(fault: Fault & { summary: string }, text: string): boolean {
  const said =
    `${fault.summary} ${fault.asset} ${fault.kind} ${kindOfFault(fault.kind)}`.toLowerCase();
  return text
    .toLowerCase()
    .split(/\s+/)
    .every((word) => said.includes(word));
}

/** Those that the address's filters leave. */
export function filtered(faults: Result[], params: URLSearchParams): Result[] {
  const [verdict, test] = [params.get("verdict"), params.get("test")];
  return faults.filter(
    (fault) =>
      (!verdict || fault.verdict === verdict) &&
      (!test || effectsOf(fault).has(test)) &&
      matches(fault, params.get("q") ?? ""),
  );
}
