/** Work out the force or the radial layout, which takes seconds for a large estate. */
import type { Pair } from "../layouts/boxes";
import { force } from "../layouts/force";
import { radial } from "../layouts/radial";

export interface Order {
  layout: "force" | "radial";
  widths: number[];
  links: number[];
}

// Taller than a box, so that dots are spread evenly and not in rows.
const HEIGHT = 64;

onmessage = ({ data: { layout, widths, links } }: MessageEvent<Order>) => {
  const sizes = widths.map((width) => ({ width, height: HEIGHT }));
  const pairs = Array.from({ length: links.length / 2 }, (_, at): Pair => [
    links[2 * at]!,
    links[2 * at + 1]!,
  ]);
  const centres = { force, radial }[layout](sizes, pairs);
  postMessage({
    x: centres.map(({ x }) => Math.round(x)),
    y: centres.map(({ y }) => Math.round(y)),
  });
};
