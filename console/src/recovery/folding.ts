/** Which of a plan's steps get a card of their own, so that every wave is in sight. */
import type { Entry } from "./steps";

/** A wave of more than `WIDEST` steps shows `SHOWN`, and one card for the rest. */
const [WIDEST, SHOWN] = [8, 3];
const PRESSING = ["failed", "stopped", "waiting", "running", "blocked", "damaged", "pending"];

export interface Tile {
  id: string;
  wave: number;
  isFold: boolean;
  entries: Entry[];
}

interface Wishes {
  /** Those that the filters leave, which are shown first. */
  matching: Set<Entry>;
  /** These are shown in place of the usual few of their wave. */
  unfolded: Entry[];
  selected?: Entry;
}

export function tilesOf(entries: Entry[], { matching, unfolded, selected }: Wishes): Tile[] {
  const waves = new Map<number, Entry[]>(entries.map(({ step }) => [step.wave, []]));
  for (const entry of entries) waves.get(entry.step.wave)!.push(entry);
  const rank = (entry: Entry) => 2 * +!matching.has(entry) + +(entry.step.role !== "damaged");
  return [...waves].flatMap(([wave, all]) => {
    const few = [...all].sort((a, b) => rank(a) - rank(b)).slice(0, SHOWN);
    if (selected?.step.wave === wave && !few.includes(selected)) few[few.length - 1] = selected;
    const isUnfolded = unfolded[0]?.step.wave === wave;
    const shown = new Set(all.length <= WIDEST ? all : isUnfolded ? unfolded : few);
    const rest = all.filter((entry) => !shown.has(entry));
    const tiles = all
      .filter((entry) => shown.has(entry))
      .map((entry) => ({ id: entry.step.id, wave, isFold: false, entries: [entry] }));
    return rest.length ? [...tiles, { id: `~${wave}`, wave, isFold: true, entries: rest }] : tiles;
  });
}

/** The status among a tile's steps that most needs to be seen, and how many have it. */
export function statusOf({ entries }: Tile): [string | undefined, number] {
  const all = entries.map(({ status }) => status);
  const status = PRESSING.find((one) => all.includes(one)) ?? all.find(Boolean);
  return [status, all.filter((one) => one === status).length];
}

/** Each tile's parents, from those of its steps. */
export function parentsOf(tiles: Tile[], parents: Record<string, string[]>) {
  const tileOf = new Map(tiles.flatMap(({ id, entries }) => entries.map((e) => [e.step.id, id])));
  return Object.fromEntries(
    tiles.map(({ id, entries }) => {
      const above = entries.flatMap(({ step }) => parents[step.id] ?? []);
      const sources = new Set(above.flatMap((parent) => tileOf.get(parent) ?? []));
      return [id, [...sources].filter((source) => source !== id)];
    }),
  );
}
