/** Lay boxes out in rings, by how many links they are from one of them. */
import { cellOf, inParts, neighboursOf } from "./boxes";
import type { Pair, Part, Size } from "./boxes";
import type { Point } from "./geometry";

// In cells. Boxes that lie corner to corner need more than one between their centres.
const STEP = 1.25;
// A side with more boxes than this in one ring may take several lanes, and more than its half.
const CROWD = 14;

/** The boxes of one ring on one side, in order, and the angle from its middle that each wants. */
type Arc = { node: number; angle: number }[];

/**
 * The centre of each box. What is upstream of `centre` lies to its left, and what is downstream to
 * its right. By default, and in the parts that do not hold it, the best connected box is the centre.
 */
export function radial(sizes: Size[], links: Pair[], centre?: number): Point[] {
  return inParts(sizes, links, (part) => {
    const cell = cellOf(part.sizes);
    const points = rings(part, part.members.indexOf(centre ?? -1));
    return points.map(({ x, y }) => ({ x: x * cell.width, y: y * cell.height }));
  });
}

function rings({ sizes, links }: Part, given: number): Point[] {
  const neighbours = neighboursOf(sizes.length, links);
  const degree = (node: number) => neighbours[node]!.length;
  const centre =
    given >= 0 ? given : [...sizes.keys()].reduce((a, b) => (degree(b) > degree(a) ? b : a));
  const children = treeFrom(centre, neighbours);
  const below = new Set(links.filter(([a]) => a === centre).map(([, b]) => b));
  const sides = [false, true].map((isDown) => {
    const levels = [children[centre]!.filter((node) => below.has(node) === isDown)];
    while (levels.at(-1)!.length) levels.push(levels.at(-1)!.flatMap((node) => children[node]!));
    const widest = levels.reduce((most, level) => Math.max(most, level.length), 0);
    const arc: Arc = levels[0]!.map((node) => ({ node, angle: 0 }));
    return { facing: isDown ? 1 : -1, widest, arc };
  });
  const total = sides[0]!.widest + sides[1]!.widest;
  const spanOf = (widest: number) =>
    sides.every((side) => side.widest <= CROWD)
      ? 0.9 * Math.PI
      : 1.96 * Math.PI * (widest === total ? 1 : Math.min(0.85, Math.max(0.15, widest / total)));

  const points = sizes.map(() => ({ x: 0, y: 0 }));
  for (let outer = 0; sides.some((side) => side.arc.length);) {
    // The length of arc that the fuller side needs, for each radian that it has.
    const need = Math.max(...sides.map((side) => (side.arc.length * STEP) / spanOf(side.widest)));
    const isCrowded = sides.some((side) => side.arc.length > CROWD);
    const least = outer + STEP * (1 + (isCrowded ? Math.sqrt(need) / 4 : 0.1));
    const lanes = isCrowded ? Math.ceil(Math.min(need / least, Math.sqrt(need / STEP))) : 1;
    const radius = Math.max(least, need / lanes);
    for (const side of sides) {
      const arc = spaced(side.arc, STEP / radius / lanes, spanOf(side.widest));
      arc.forEach(({ node, angle }, at) => {
        const reach = radius + STEP * (at % lanes);
        points[node] = { x: side.facing * reach * Math.cos(angle), y: reach * Math.sin(angle) };
      });
      side.arc = arc.flatMap(({ node, angle }) => children[node]!.map((node) => ({ node, angle })));
    }
    outer = radius + STEP * (lanes - 1);
  }
  return points;
}

/** Each node's children, in a tree of shortest ways from `root`. */
function treeFrom(root: number, neighbours: number[][]): number[][] {
  const children = neighbours.map((): number[] => []);
  const seen = new Set([root]);
  for (const node of seen) {
    for (const other of neighbours[node]!) {
      if (!seen.has(other)) children[node]!.push(other);
      seen.add(other);
    }
  }
  return children;
}

/** As near to their angles as order, `gap` and `span` allow: those that collide move as a block. */
function spaced(arc: Arc, gap: number, span: number): Arc {
  const blocks: { sum: number; count: number }[] = [];
  arc.forEach(({ angle }, at) => {
    const block = { sum: angle - at * gap, count: 1 };
    for (let last = blocks.at(-1); last && last.sum / last.count > block.sum / block.count;) {
      block.sum += last.sum;
      block.count += last.count;
      blocks.pop();
      last = blocks.at(-1);
    }
    blocks.push(block);
  });
  const [first, last] = [(gap - span) / 2, (gap + span) / 2 - arc.length * gap];
  const starts = blocks.flatMap(({ sum, count }) =>
    new Array<number>(count).fill(Math.max(first, Math.min(last, sum / count))),
  );
  return arc.map(({ node }, at) => ({ node, angle: starts[at]! + at * gap }));
}
