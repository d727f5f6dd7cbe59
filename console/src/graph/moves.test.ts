import { expect, test } from "vitest";

import { type Move, read, written } from "./moves";

test("a move survives the address, whatever its names hold", () => {
  const moves: Move[] = [
    { kind: "up", asset: "s3://a:b/c\nd" },
    { kind: "column", asset: "db://x:1/t", column: "a:b + 100% & é" },
  ];
  expect(read(moves.map(written))).toEqual(moves);
});

test("a mangled move is passed over", () => {
  expect(read(["sideways:a", "down:", "column:a", "down:a"])).toEqual([
    { kind: "down", asset: "a" },
  ]);
});
