import { expect, test } from "vitest";

import { layersOf } from "./layers";

test("what is kept lies before the waves, each table just before what reads it", () => {
  const waves = { seed: 0, staged: 0, lookup: 0, mart: 1, report: 2 };
  const steps = Object.entries(waves).map(([id, wave]) => ({ id, wave }));
  const parents = { staged: ["seed"], mart: ["staged", "lookup"], report: ["mart"] };
  expect(Object.fromEntries(layersOf(steps, parents))).toEqual({
    seed: 0,
    staged: 1,
    lookup: 1,
    mart: 2,
    report: 3,
  });
});
