import { expect, test } from "vitest";

import { extend, type Newcomer } from "./extend";
import { type Arrangement, keyOf, overlap } from "./geometry";

const WIDTH = 200;
const first: Arrangement = {
  boxes: new Map([0, 1, 2].map((n) => [`n${n}`, { x: 300 * n, y: 0, width: WIDTH, height: 70 }])),
  ways: new Map(),
};

/** Each hangs on an earlier card, and is linked to it and to one more. */
function grown(seed: number) {
  const below = (most: number) => (seed = (seed * 48_271) % 2_147_483_647) % most;
  const newcomers: Newcomer[] = [];
  const links = [];
  for (let n = 3; n < 40; n++) {
    const [id, anchor, side] = [`n${n}`, `n${below(n)}`, below(2) ? "up" : "down"] as const;
    newcomers.push({ id, anchor, side, width: WIDTH, height: 50 + below(200), round: n >> 2 });
    links.push({ source: anchor, target: id }, { source: `n${below(n)}`, target: id });
  }
  return { newcomers, links };
}

test.each([1, 2, 3, 4, 5])("later rounds move nothing, and nothing overlaps (seed %i)", (seed) => {
  const { newcomers, links } = grown(seed);
  const all = extend(first, newcomers, links, true);
  const early = extend(
    first,
    newcomers.filter(({ round }) => round < 5),
    links,
    true,
  );
  expect([...all.boxes]).toEqual(expect.arrayContaining([...early.boxes, ...first.boxes]));
  expect([...all.ways]).toEqual(expect.arrayContaining([...early.ways]));
  const boxes = [...all.boxes.values()];
  expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  for (const { id, anchor, side } of newcomers) {
    expect(all.boxes.get(id)!.x > all.boxes.get(anchor!)!.x).toBe(side === "down");
  }
});

test("a link that crosses a layer goes round its cards", () => {
  const link = { source: "n0", target: "far" };
  const far = {
    id: "far",
    anchor: "n2",
    side: "down" as const,
    width: WIDTH,
    height: 70,
    round: 1,
  };
  const way = extend(first, [far], [link], true).ways.get(keyOf(link))!;
  expect(way.map(({ x }) => x)).toEqual([300, 500, 600, 800]);
  expect(way.filter(({ y }) => y >= 0 && y <= 70)).toEqual([]);
});
