/** What a chosen column's path lights, and which of its columns each card shows. */
import type { Shape } from "./measure";
import type { Card, Trail } from "./types";

type Hop = Trail["hops"][number];

/** `value`: the chosen column's values come from it or go to it. `rows`: it only filters, joins or groups. */
export type Light = "chosen" | "value" | "rows";

export interface Lighting {
  /** By card and column. A card that is not here is off the path. */
  cards: Map<string, Map<string, Light>>;
  hops: (Hop & { light: Light })[];
}

const endOf = (id: string, column: string | null) => `${id}\0${column ?? ""}`;
const sourceOf = (hop: Hop) => endOf(hop.source, hop.source_column);
const targetOf = (hop: Hop) => endOf(hop.target, hop.target_column);

export function lightingOf(trail: Trail): Lighting {
  const start = endOf(trail.asset, trail.column);
  const carrying = new Set<Hop>();
  for (const [near, far] of [
    [sourceOf, targetOf],
    [targetOf, sourceOf],
  ] as const) {
    const leaving = new Map<string, Hop[]>();
    for (const hop of trail.hops.filter(({ kind }) => kind !== "indirect")) {
      leaving.set(near(hop), [...(leaving.get(near(hop)) ?? []), hop]);
    }
    // A set's iterator also meets what is added on the way.
    const reached = new Set([start]);
    for (const end of reached) {
      for (const hop of leaving.get(end) ?? []) {
        carrying.add(hop);
        reached.add(far(hop));
      }
    }
  }
  const valued = new Set([...carrying].flatMap((hop) => [sourceOf(hop), targetOf(hop)]));
  const lightOf = (end: string): Light =>
    end === start ? "chosen" : valued.has(end) ? "value" : "rows";
  const cards = new Map(
    trail.assets.map((id) => [
      id,
      new Map((trail.columns[id] ?? []).map((name) => [name, lightOf(endOf(id, name))])),
    ]),
  );
  cards.set(
    trail.asset,
    (cards.get(trail.asset) ?? new Map<string, Light>()).set(trail.column, "chosen"),
  );
  return {
    cards,
    hops: trail.hops.map((hop) => ({ ...hop, light: carrying.has(hop) ? "value" : "rows" })),
  };
}

/** What has been typed in a card's finder, and the page that was turned to. */
export interface ColumnSearch {
  text: string;
  page?: number;
}

export interface Rows {
  shown: Card["columns"];
  matching: number;
  page: number;
}

export function rowsOf(
  card: Card,
  shape: Shape,
  lights?: Map<string, Light>,
  search?: ColumnSearch,
): Rows {
  const text = search?.text.trim().toLowerCase() ?? "";
  const matching = card.columns.filter(({ name }) => name.toLowerCase().includes(text));
  const chosen = matching.findIndex(({ name }) => lights?.get(name) === "chosen");
  // A lit column comes forward if it would be out of sight, but not in the card that was clicked,
  // where the row would slip from under the pointer.
  if (chosen < 0 && lights && matching.slice(shape.rows).some(({ name }) => lights.has(name))) {
    const rank = (name: string) => ["value", "rows", undefined].indexOf(lights.get(name));
    matching.sort((a, b) => rank(a.name) - rank(b.name));
  }
  const page = search?.page ?? (chosen > 0 && shape.rows ? Math.floor(chosen / shape.rows) : 0);
  return {
    shown: matching.slice(page * shape.rows, (page + 1) * shape.rows),
    matching: matching.length,
    page,
  };
}
