import { expect, test } from "vitest";

import { lineageOf } from "./lineage";

test("lineage leaves out siblings, and goes round a cycle once", () => {
  const links = [0, 1, 0, 4, 1, 2, 2, 3, 3, 2];
  const { up, down } = lineageOf({ links, reads: [], writes: [] }, 1);
  expect({ up, down }).toEqual({ up: [0], down: [2, 3] });
});

test("lineage gets to code that reads or writes, and stops there", () => {
  const atlas = { links: [0, 1, 1, 2], reads: [0], writes: [1] };
  expect(lineageOf(atlas, 0).down).toEqual([1]);
  expect(lineageOf(atlas, 2).up).toEqual([1]);
  expect(lineageOf(atlas, 1)).toMatchObject({ up: [0], down: [2] });
});
