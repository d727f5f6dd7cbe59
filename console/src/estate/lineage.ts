/** All that an asset comes from and leads to. */
import type { Atlas } from "./chart";

/** `up` and `down` leave out the asset itself. `links` has the numbers of each side's. */
export interface Lineage {
  asset: number;
  up: number[];
  down: number[];
  links: { up: number[]; down: number[] };
}

type Links = Pick<Atlas, "links" | "reads" | "writes">;

export function lineageOf(atlas: Links, asset: number): Lineage {
  const links = { up: new Array<number>(), down: new Array<number>() };
  const up = walk(atlas.links, asset, 1, new Set(atlas.writes), links.up);
  const down = walk(atlas.links, asset, 0, new Set(atlas.reads), links.down);
  return { asset, up, down, links };
}

/** From the end `near` of each link to its other. It gets to the far end of `last`, and stops. */
function walk(links: number[], start: number, near: 0 | 1, last: Set<number>, passed: number[]) {
  const leaving: number[][] = [];
  for (let link = 0; 2 * link < links.length; link++)
    (leaving[links[2 * link + near]!] ??= []).push(link);
  const [reached, open] = [new Set<number>(), new Set([start])];
  for (const asset of open) {
    for (const link of leaving[asset] ?? []) {
      const far = links[2 * link + 1 - near]!;
      passed.push(link);
      reached.add(far);
      if (!last.has(link)) open.add(far);
    }
  }
  reached.delete(start);
  return [...reached];
}
