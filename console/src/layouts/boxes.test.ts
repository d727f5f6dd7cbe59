import { describe, expect, test } from "vitest";

import { extentOf } from "./boxes";
import type { Pair, Size } from "./boxes";
import type { Point } from "./geometry";
import { force } from "./force";
import { radial } from "./radial";

const cards = (count: number): Size[] =>
  Array.from({ length: count }, () => ({ width: 220, height: 150 }));
const linked = (count: number, parent: (node: number) => number): Pair[] =>
  Array.from({ length: count - 1 }, (_, at) => [parent(at + 1), at + 1]);
const distance = (a?: Point, b?: Point) => Math.hypot(a!.x - b!.x, a!.y - b!.y);

const GRAPHS: Record<string, [Size[], Pair[]]> = {
  "no box": [[], []],
  "lone boxes": [cards(30), []],
  "a hub": [cards(300), linked(300, () => 0)],
  "a tree": [cards(300), linked(300, (node) => Math.floor((node - 1) / 3))],
  "many pairs": [cards(40), linked(40, (node) => node - 1).filter(([a]) => a % 2 === 0)],
  "a cycle, a loop, a link twice and a stray one": [
    cards(3),
    [
      [0, 1],
      [1, 2],
      [2, 0],
      [1, 1],
      [0, 1],
      [2, 9],
    ],
  ],
  "boxes of many sizes": [
    cards(80).map((_, at) => ({ width: 120 + ((at * 53) % 300), height: 40 + ((at * 97) % 400) })),
    linked(80, (node) => ((node * 7919) % 13) % node),
  ],
};

describe.each([
  ["force", force],
  ["radial", radial],
])("%s", (_, layout) => {
  test.each(Object.entries(GRAPHS))("keeps boxes apart but close in %s", (_, [sizes, links]) => {
    const centres = layout(sizes, links);
    expect(centres.filter(({ x, y }) => Number.isFinite(x + y))).toHaveLength(sizes.length);
    const overlapping = centres.filter((a, i) =>
      centres
        .slice(0, i)
        .some(
          (b, j) =>
            Math.abs(a.x - b.x) < (sizes[i]!.width + sizes[j]!.width) / 2 &&
            Math.abs(a.y - b.y) < (sizes[i]!.height + sizes[j]!.height) / 2,
        ),
    );
    expect(overlapping).toEqual([]);
    const { width, height } = extentOf(sizes, centres);
    const area = sizes.reduce((sum, size) => sum + size.width * size.height, 0);
    if (area) expect((width * height) / area).toBeLessThan(14);
    expect(layout(sizes, links)).toEqual(centres);
  });
});

test("force keeps each of two joined crowds together", () => {
  const links = linked(20, (node) => (node <= 10 ? 0 : 10));
  const at = force(cards(20), links);
  for (let node = 1; node < 10; node++) {
    expect(distance(at[node], at[0])).toBeLessThan(distance(at[node], at[10]));
    expect(distance(at[node + 10], at[10])).toBeLessThan(distance(at[node + 10], at[0]));
  }
});

test("radial has upstream on the left, downstream on the right, and the further outside", () => {
  const links: Pair[] = [
    [0, 1],
    [1, 2],
    [5, 2],
    [2, 3],
    [3, 4],
    [2, 6],
  ];
  const at = radial(cards(7), links);
  expect(at.map(({ x }) => Math.sign(x - at[2]!.x))).toEqual([-1, -1, 0, 1, 1, -1, 1]);
  expect(distance(at[0], at[2])).toBeGreaterThan(distance(at[1], at[2]));
  expect(distance(at[4], at[2])).toBeGreaterThan(distance(at[3], at[2]));
});

test("radial takes the centre that it is given", () => {
  const at = radial(
    cards(4),
    linked(4, () => 0),
    3,
  );
  expect(at.map(({ x }) => Math.sign(x - at[3]!.x))).toEqual([-1, -1, -1, 0]);
});
