/** The lines between cards, as SVG paths: for the screen and for a file alike. */
import { type Box, centreOf, keyOf, type Point } from "../layouts/geometry";
import type { Lighting, Rows } from "./lighting";
import { SIZE } from "./measure";
import type { Link } from "./types";
import type { Picture } from "./usePicture";

export interface Wire {
  link: Link;
  path: string;
  /** A link between cards, or one hop of a column's path. */
  look: "link" | "dim" | "value" | "rows";
  isDashed: boolean;
}

/** The length of an arrow's head. A wire stops short by that much. */
export const HEAD = 7;
/** Links meet a card level with its title. */
const TITLE = 18;

export function wiresOf(
  picture: Picture,
  rows: Map<string, Rows>,
  lighting: Lighting | undefined,
  isDim: (id: string) => boolean,
): Wire[] {
  const { scene, boxes, shapes, ways, layout } = picture;
  const heightOf = (id: string, column: string | null) => {
    const at = rows.get(id)!.shown.findIndex(({ name }) => name === column);
    return at < 0 ? TITLE : shapes.get(id)!.rowsTop + (at + 0.5) * SIZE.row;
  };
  const pathOf = (link: Link, from: string | null = null, to: string | null = null) => {
    const [a, b] = [boxes.get(link.source)!, boxes.get(link.target)!];
    const [start, end] = [heightOf(link.source, from), heightOf(link.target, to)];
    const isWhole = start === TITLE && end === TITLE;
    if (a === b && isWhole) return loop(a);
    if (layout !== "layered" && isWhole) return straight(a, b);
    return curve(a, b, a.y + start, b.y + end, ways.get(keyOf(link)) ?? []);
  };

  const links = new Map(scene.links.map((link) => [keyOf(link), link]));
  const lit = new Map<string, Wire>();
  for (const hop of lighting?.hops ?? []) {
    const link = links.get(keyOf(hop)) ?? {
      source: hop.source,
      target: hop.target,
      kind: "feeds",
      via: null,
    };
    const path = pathOf(link, hop.source_column, hop.target_column);
    const look = hop.light === "rows" ? "rows" : "value";
    // Hops between columns that are out of sight fall on one another.
    if (lit.get(path)?.look !== "value")
      lit.set(path, { link, path, look, isDashed: hop.kind !== "direct" });
  }
  const replaced = new Set([...lit.values()].map(({ link }) => link));
  const plain = scene.links
    .filter((link) => !replaced.has(link))
    .map((link): Wire => ({
      link,
      path: pathOf(link),
      look: lighting || isDim(link.source) || isDim(link.target) ? "dim" : "link",
      isDashed: link.kind === "uses",
    }));
  return [...plain, ...[...lit.values()].sort((a, b) => a.look.localeCompare(b.look))];
}

const at = ({ x, y }: Point) => `${Math.round(x)} ${Math.round(y)}`;

/** Level at both ends and at each point of its way. */
function curve(a: Box, b: Box, start: number, end: number, way: Point[]): string {
  const [aRight, bRight] = [a.x + a.width, b.x + b.width];
  if (b.x < aRight + 2 * HEAD && a.x < bRight + 2 * HEAD) {
    const far = Math.max(aRight, bRight) + 28 + Math.min(36, Math.abs(end - start) / 8);
    const points = [
      { x: far, y: start },
      { x: far, y: end },
      { x: bRight + HEAD, y: end },
    ];
    return `M${at({ x: aRight, y: start })}C${points.map(at).join(" ")}`;
  }
  const isForward = b.x > a.x;
  let last = { x: isForward ? aRight : a.x, y: start };
  let path = `M${at(last)}`;
  for (const next of [...way, { x: isForward ? b.x - HEAD : bRight + HEAD, y: end }]) {
    const x = (last.x + next.x) / 2;
    path +=
      last.y === next.y
        ? `L${at(next)}`
        : `C${at({ x, y: last.y })} ${at({ x, y: next.y })} ${at(next)}`;
    last = next;
  }
  return path;
}

function straight(a: Box, b: Box): string {
  const leaving = (box: Box, towards: Point, margin: number) => {
    const { x, y } = centreOf(box);
    const [dx, dy] = [towards.x - x, towards.y - y];
    const share =
      Math.min(box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy)) +
      margin / Math.hypot(dx, dy);
    return { x: x + dx * share, y: y + dy * share };
  };
  return `M${at(leaving(a, centreOf(b), 0))}L${at(leaving(b, centreOf(a), HEAD))}`;
}

function loop({ x, y, width }: Box): string {
  const [right, left] = [x + width - 20, x + width - 48];
  return `M${right} ${y}C${right} ${y - 20} ${left} ${y - 22} ${left} ${y - HEAD}`;
}
