/** Points, boxes, and where a layout has put them. */

export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are its top left corner. */
export interface Box extends Point {
  width: number;
  height: number;
}

/** `ways` has the points that a link passes between its ends, by its `keyOf`. */
export interface Arrangement {
  boxes: Map<string, Box>;
  ways: Map<string, Point[]>;
}

export function keyOf({ source, target }: { source: string; target: string }): string {
  return `${source}\0${target}`;
}

export function centreOf(box: Box): Point {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

export function boundsOf(boxes: Iterable<Box>): Box {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const { x, y, width, height } of boxes) {
    [left, top] = [Math.min(left, x), Math.min(top, y)];
    [right, bottom] = [Math.max(right, x + width), Math.max(bottom, y + height)];
  }
  if (left > right) return { x: 0, y: 0, width: 0, height: 0 };
  return { x: left, y: top, width: right - left, height: bottom - top };
}

export function overlap(a: Box, b: Box): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}
