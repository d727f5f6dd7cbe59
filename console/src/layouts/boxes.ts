/** What the force and radial layouts share: boxes kept apart, and unconnected parts side by side. */
import { type Box, boundsOf, type Point } from "./geometry";

export interface Size {
  width: number;
  height: number;
}

export type Pair = [number, number];

/** A connected part, with numbers of its own. `members` has the caller's number for each. */
export interface Part {
  members: number[];
  sizes: Size[];
  links: Pair[];
}

const GAP = { width: 40, height: 20 };
const PART_GAP = 56;
const SCREEN_SHAPE = 1.6;
export const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Centres for all the boxes. `arrange` gives those of one part, and they may still overlap. */
export function inParts(sizes: Size[], links: Pair[], arrange: (part: Part) => Point[]): Point[] {
  const frames = partsOf(sizes, links).map((part) => {
    const centres = part.links.length ? apart(part.sizes, arrange(part)) : [{ x: 0, y: 0 }];
    return { members: part.members, centres, ...extentOf(part.sizes, centres) };
  });
  frames.sort((a, b) => b.members.length - a.members.length || b.height - a.height);
  const area = frames.reduce((sum, f) => sum + (f.width + PART_GAP) * (f.height + PART_GAP), 0);
  const across = Math.max(frames[0]?.width ?? 0, Math.sqrt(area * SCREEN_SHAPE));
  const placed = new Array<Point>(sizes.length);
  let [left, top, bottom] = [0, 0, 0];
  for (const frame of frames) {
    if (left > 0 && left + frame.width > across) [left, top] = [0, bottom + PART_GAP];
    frame.centres.forEach(({ x, y }, at) => {
      placed[frame.members[at]!] = { x: x - frame.x + left, y: y - frame.y + top };
    });
    left += frame.width + PART_GAP;
    bottom = Math.max(bottom, top + frame.height);
  }
  return placed;
}

/** The room that a usual box takes. Flat boxes count as taller, or the picture would be as flat. */
export function cellOf(sizes: Size[]): Size {
  const mean = (side: keyof Size) => sizes.reduce((sum, s) => sum + s[side], 0) / sizes.length;
  const width = mean("width") + GAP.width;
  return { width, height: Math.max(mean("height") + GAP.height, width / 2) };
}

export function neighboursOf(count: number, links: Pair[]): number[][] {
  const neighbours = Array.from({ length: count }, (): number[] => []);
  for (const [a, b] of links) {
    neighbours[a]!.push(b);
    neighbours[b]!.push(a);
  }
  return neighbours;
}

export function extentOf(sizes: Size[], centres: Point[]): Box {
  return boundsOf(
    sizes.map(({ width, height }, at) => ({
      x: centres[at]!.x - width / 2,
      y: centres[at]!.y - height / 2,
      width,
      height,
    })),
  );
}

function partsOf(sizes: Size[], all: Pair[]): Part[] {
  const links = all.filter(([a, b]) => a !== b && sizes[a] && sizes[b]);
  const neighbours = neighboursOf(sizes.length, links);
  const [partOf, number] = [
    new Array<Part | undefined>(sizes.length),
    new Int32Array(sizes.length),
  ];
  const parts: Part[] = [];
  sizes.forEach((_, start) => {
    if (partOf[start]) return;
    const part: Part = (partOf[start] = { members: [start], sizes: [], links: [] });
    for (const member of part.members) {
      number[member] = part.sizes.push(sizes[member]!) - 1;
      for (const other of neighbours[member]!) {
        if (!partOf[other]) (partOf[other] = part).members.push(other);
      }
    }
    parts.push(part);
  });
  for (const [a, b] of links) partOf[a]!.links.push([number[a]!, number[b]!]);
  return parts;
}

/** From the origin outwards, each box takes the free place that is nearest to where it would be. */
function apart(sizes: Size[], wanted: Point[]): Point[] {
  const cell = cellOf(sizes);
  const grid = new Map<number, number[]>();
  const placed = new Array<Point>(sizes.length);
  const someCell = (box: number, { x, y }: Point, test: (key: number) => boolean) => {
    const { width, height } = sizes[box]!;
    const [across, down] = [(width + GAP.width) / 2, (height + GAP.height) / 2];
    for (let i = Math.floor((x - across) / cell.width); i * cell.width < x + across; i++) {
      for (let j = Math.floor((y - down) / cell.height); j * cell.height < y + down; j++) {
        if (test(i * 32768 + j)) return true;
      }
    }
    return false;
  };
  const overlaps = (box: number, at: Point, other: number) =>
    Math.abs(at.x - placed[other]!.x) < (sizes[box]!.width + sizes[other]!.width) / 2 + GAP.width &&
    Math.abs(at.y - placed[other]!.y) <
      (sizes[box]!.height + sizes[other]!.height) / 2 + GAP.height;
  const isTaken = (box: number, at: Point) =>
    someCell(box, at, (key) => grid.get(key)?.some((other) => overlaps(box, at, other)) ?? false);

  const far = wanted.map(({ x, y }) => Math.hypot(x / cell.width, y / cell.height));
  for (const box of [...sizes.keys()].sort((a, b) => far[a]! - far[b]!)) {
    const { x, y } = wanted[box]!;
    let at = { x: Math.round(x), y: Math.round(y) };
    for (let turn = 1; isTaken(box, at); turn++) {
      // The spiral is fine at first, and then hurries out of a crowd.
      const [reach, angle] = [0.09 * Math.sqrt(turn) + 0.008 * turn, turn * GOLDEN_ANGLE];
      at = {
        x: Math.round(x + reach * cell.width * Math.cos(angle)),
        y: Math.round(y + reach * cell.height * Math.sin(angle)),
      };
    }
    placed[box] = at;
    someCell(box, at, (key) => {
      if (!grid.get(key)?.push(box)) grid.set(key, [box]);
      return false;
    });
  }
  return placed;
}
