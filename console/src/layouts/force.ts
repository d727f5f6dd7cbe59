/** Lay boxes out by forces: links pull, and all else pushes. */
import { forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";

import { cellOf, GOLDEN_ANGLE, inParts, neighboursOf } from "./boxes";
import type { Pair, Size } from "./boxes";
import type { Point } from "./geometry";

// In the simulation's own units, which are scaled to the boxes afterwards.
const LINK = 30;
// How many moves of one node a level may cost: small graphs settle fully, and huge ones roughly.
const EFFORT = 50_000;
// The share of a part's disc that its boxes take, and the usual link's least length in cells.
const DENSITY = 0.42;
const SHORTEST = 1.35;

/** The centre of each box. No two overlap, and the same input gives the same places. */
export function force(sizes: Size[], links: Pair[]): Point[] {
  return inParts(sizes, links, (part) => {
    const count = part.sizes.length;
    const points = upright(settled(count, part.links, (EFFORT * count) / sizes.length));
    const spread = Math.sqrt(points.reduce((sum, { x, y }) => sum + x * x + y * y, 0) / count);
    const lengths = part.links
      .map(([a, b]) => Math.hypot(points[a]!.x - points[b]!.x, points[a]!.y - points[b]!.y))
      .sort((a, b) => a - b);
    const scale = Math.max(
      Math.sqrt(count / DENSITY / (2 * Math.PI)) / spread,
      SHORTEST / lengths[lengths.length >> 1]!,
    );
    const cell = cellOf(part.sizes);
    // Data flows from left to right, as far as it flows any way.
    const flow = part.links.reduce((sum, [a, b]) => sum + points[b]!.x - points[a]!.x, 0);
    const across = (flow < 0 ? -scale : scale) * cell.width;
    return points.map(({ x, y }) => ({ x: x * across, y: y * scale * cell.height }));
  });
}

/** It starts from the layout of a coarser graph, so that few steps do and little is tangled. */
function settled(count: number, links: Pair[], effort: number): Point[] {
  if (count === 1) return [{ x: 0, y: 0 }];
  const { groupOf, groups, between } = coarser(count, links);
  const rough = settled(groups, between, effort);
  const [growth, met] = [Math.sqrt(count / groups), new Int32Array(groups)];
  const nodes = Array.from(groupOf, (group, node) => {
    const [reach, angle] = [(LINK / 2) * Math.sqrt(met[group]!++ + 0.5), node * GOLDEN_ANGLE];
    const { x, y } = rough[group]!;
    return { x: x * growth + reach * Math.cos(angle), y: y * growth + reach * Math.sin(angle) };
  });
  const ticks = Math.round(Math.max(5, Math.min(100, effort / count)));
  const springs = links.map(([source, target]) => ({ source, target }));
  forceSimulation(nodes)
    .stop()
    .alpha(0.6)
    .alphaDecay(1 - 0.05 ** (1 / ticks))
    .force("links", forceLink(springs).distance(LINK))
    .force("charge", forceManyBody().strength(-60).theta(1.2))
    .force("x", forceX().strength(0.04))
    .force("y", forceY().strength(0.04))
    .tick(ticks);
  return nodes;
}

/** Each node joins its least connected neighbour, so that a hub does not swallow the graph. */
function coarser(count: number, links: Pair[]) {
  const neighbours = neighboursOf(count, links);
  const degree = (node: number) => neighbours[node]!.length;
  const groupOf = new Int32Array(count).fill(-1);
  let groups = 0;
  for (const node of [...groupOf.keys()].sort((a, b) => degree(a) - degree(b))) {
    if (groupOf[node]! >= 0) continue;
    const partner = neighbours[node]!.reduce((a, b) => (degree(b) < degree(a) ? b : a));
    if (groupOf[partner]! < 0) groupOf[partner] = groups++;
    groupOf[node] = groupOf[partner]!;
  }
  const between = new Map<number, Pair>();
  for (const [from, to] of links) {
    const [a, b] = [groupOf[from]!, groupOf[to]!];
    if (a !== b) between.set(Math.min(a, b) * groups + Math.max(a, b), [a, b]);
  }
  return { groupOf, groups, between: [...between.values()] };
}

/** About the origin, and turned so that its long side lies across the screen. */
function upright(points: Point[]): Point[] {
  const mean = (of: (point: Point) => number) =>
    points.reduce((sum, point) => sum + of(point), 0) / points.length;
  const [x0, y0] = [mean((p) => p.x), mean((p) => p.y)];
  const skew = mean(({ x, y }) => 2 * (x - x0) * (y - y0));
  const angle =
    Math.atan2(
      skew,
      mean(({ x, y }) => (x - x0) ** 2 - (y - y0) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(({ x, y }) => ({
    x: (x - x0) * cos + (y - y0) * sin,
    y: (y - y0) * cos - (x - x0) * sin,
  }));
}
