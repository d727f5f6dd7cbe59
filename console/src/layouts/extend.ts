/**
 * Add cards to a picture without moving any that are there.
 *
 * It replays each round of additions on the first layout, so an address always gives one picture.
 */
import { type Arrangement, boundsOf, type Box, centreOf, keyOf, type Point } from "./geometry";

export interface Newcomer {
  id: string;
  width: number;
  height: number;
  round: number;
  anchor: string | null;
  side: "up" | "down" | null;
}

const COLUMN_GAP = 84;
const ROW_GAP = 18;
const LANE = 6;

/** With `inColumns`, newcomers line up with the first layout's layers, and links go round cards. */
export function extend(
  first: Arrangement,
  newcomers: Newcomer[],
  links: { source: string; target: string }[],
  inColumns: boolean,
): Arrangement {
  const boxes = new Map(first.boxes);
  const ways = new Map(first.ways);
  const taken = [...boxes.values(), ...[...ways.values()].flatMap(lanesOf)];
  const routed = new Set(links.filter((l) => boxes.has(l.source) && boxes.has(l.target)));
  const columns = () => [...new Set([...boxes.values()].map(({ x }) => x))].sort((a, b) => a - b);

  function beside(anchor: Box, isDown: boolean): number {
    const xs = inColumns ? columns() : [];
    const step = anchor.width + COLUMN_GAP;
    return isDown
      ? (xs.find((x) => x > anchor.x + anchor.width) ?? anchor.x + step)
      : (xs.findLast((x) => x < anchor.x - anchor.width) ?? anchor.x - step);
  }

  function settle(family: Newcomer[]) {
    const { anchor: id, side, width } = family[0]!;
    const anchor = boxes.get(id ?? "");
    const height = family.reduce((sum, one) => sum + one.height + ROW_GAP, -ROW_GAP);
    const all = boundsOf(boxes.values());
    const x = anchor ? beside(anchor, side !== "up") : all.x;
    const wanted = anchor ? centreOf(anchor).y - height / 2 : all.y + all.height;
    let y = freeTop(taken, { x, y: Math.round(wanted), width, height }, ROW_GAP);
    for (const one of family) {
      const box = { x, y, width, height: one.height };
      boxes.set(one.id, box);
      taken.push(box);
      y += one.height + ROW_GAP;
    }
  }

  function route(from: Box, to: Box): Point[] {
    const [left, right] = from.x < to.x ? [from, to] : [to, from];
    const [start, end] = [centreOf(left), centreOf(right)];
    const points = columns()
      .filter((x) => x > left.x + left.width && x + left.width < right.x)
      .flatMap((x) => {
        const wanted = start.y + ((end.y - start.y) * (x - left.x)) / (right.x - left.x);
        const lane = { x, y: Math.round(wanted), width: left.width, height: 0 };
        const y = freeTop(taken, lane, LANE);
        taken.push({ ...lane, y });
        return [
          { x, y },
          { x: x + left.width, y },
        ];
      });
    return left === from ? points : points.reverse();
  }

  for (const round of runs(newcomers, (one) => one.round)) {
    runs(round, (one) => `${one.side}:${one.anchor}`).forEach(settle);
    for (const link of inColumns ? links : []) {
      const [from, to] = [boxes.get(link.source), boxes.get(link.target)];
      if (!from || !to || routed.has(link)) continue;
      routed.add(link);
      ways.set(keyOf(link), route(from, to));
    }
  }
  return { boxes, ways };
}

/** Those with one key together, in the order of each key's first. */
function runs<T>(all: T[], key: (one: T) => unknown): T[][] {
  return [...new Set(all.map(key))].map((wanted) => all.filter((one) => key(one) === wanted));
}

/** A way crosses each layer on the level, between two of its points. */
function lanesOf(way: Point[]): Box[] {
  return way.flatMap((end, at) => {
    const start = way[at - 1];
    return start && at % 2
      ? [boundsOf([start, end].map((p) => ({ ...p, width: 0, height: 0 })))]
      : [];
  });
}

/** The nearest height to that of `wanted` at which it is `gap` clear of all that is taken. */
function freeTop(taken: Box[], wanted: Box, gap: number): number {
  const near = taken.filter(
    (b) => b.x < wanted.x + wanted.width + gap && wanted.x < b.x + b.width + gap,
  );
  const isFree = (y: number) =>
    near.every((b) => y >= b.y + b.height + gap || y <= b.y - gap - wanted.height);
  const tops = [
    wanted.y,
    ...near.flatMap((b) => [b.y + b.height + gap, b.y - gap - wanted.height]),
  ];
  tops.sort((a, b) => Math.abs(a - wanted.y) - Math.abs(b - wanted.y) || b - a);
  return tops.find(isFree)!;
}
