/** The estate in one layout, as arrays that a worker can be sent. */
import type { Schemas } from "../api/client";
import { type Box, boundsOf, type Point } from "../layouts/geometry";

export type Atlas = Schemas["Atlas"];

/** Assets are numbers. `x` and `y` are the middle of each one's box. */
export interface Chart extends Pick<Atlas, "names" | "widths" | "x" | "y" | "links" | "bends"> {
  isLayered: boolean;
}

/** A point of the chart is on the screen at `k` times itself, plus `x` and `y`. */
export interface View extends Point {
  k: number;
}

export interface Label extends Box {
  asset: number;
}

/** As the server takes a box to be. */
export const HEIGHT = 28;
/** From a box's left to its dot. */
export const INSET = 14;
const REACH = 12;

/** What stands for an asset: a box with its name, a dot, or a bar where dots would run together. */
export function markAt({ isLayered }: Chart, k: number): "box" | "dot" | "bar" {
  return k >= 0.75 ? "box" : isLayered && k < 0.2 ? "bar" : "dot";
}

export function boxOf({ x, y, widths }: Chart, asset: number): Box {
  const width = widths[asset]!;
  return { x: x[asset]! - width / 2, y: y[asset]! - HEIGHT / 2, width, height: HEIGHT };
}

export function extentOf(chart: Chart, assets: Iterable<number> = chart.names.keys()): Box {
  return boundsOf(Array.from(assets, (asset) => boxOf(chart, asset)));
}

/** The middle of an asset's mark on the screen. In layers, dots line up as their boxes' lefts do. */
export function spotOf(chart: Chart, { x, y, k }: View, asset: number): Point {
  const isLeft = chart.isLayered && markAt(chart, k) === "dot";
  const shift = isLeft ? INSET - chart.widths[asset]! / 2 : 0;
  return { x: (chart.x[asset]! + shift) * k + x, y: chart.y[asset]! * k + y };
}

/** The asset whose mark is nearest to a point of the screen, if any is near. */
export function assetAt(chart: Chart, view: View, point: Point): number | undefined {
  const size = markAt(chart, view.k) === "dot" ? 0 : view.k / 2;
  let [nearest, least] = [-1, REACH];
  for (let asset = 0; asset < chart.names.length; asset++) {
    const dy = Math.abs(chart.y[asset]! * view.k + view.y - point.y) - HEIGHT * size;
    if (dy > least) continue;
    const dx = Math.abs(spotOf(chart, view, asset).x - point.x) - chart.widths[asset]! * size;
    const distance = Math.hypot(Math.max(0, dx), Math.max(0, dy));
    if (distance < least) [nearest, least] = [asset, distance];
  }
  return nearest < 0 ? undefined : nearest;
}
