/** Paint the estate's links. */
import { boundsOf, type Box, centreOf, type Point } from "../layouts/geometry";
import type { Pen, Sheet } from "./sheet";

// With more than this in sight, they are straight and have no heads.
const MOST_WITH_DETAIL = 1500;
// One path's lines do not darken each other, and a long path is slow to fill.
const IN_A_PATH = 16;
const HEAD = 6;
// Fainter lines than this change their colour where they pile up, through rounding.
const FAINTEST = 0.1;

export function paintWires(pen: Pen, sheet: Sheet) {
  const { chart, look, frame } = sheet;
  const all = Array.from({ length: chart.links.length / 2 }, (_, link) => link);
  const left = paint(pen, sheet, all, look.ink.wire, 1);
  pen.globalAlpha = 1 - left * (look.lineage ? 0.3 : 0.85);
  pen.fillStyle = look.ink.page;
  pen.fillRect(
    -frame.margin,
    -frame.margin,
    frame.width + 2 * frame.margin,
    frame.height + 2 * frame.margin,
  );
  pen.globalAlpha = 1;
}

/** Each side by itself, or a few links upstream would be as faint as thousands downstream. */
export function paintLitWires(pen: Pen, sheet: Sheet) {
  const { lineage, ink } = sheet.look;
  for (const links of Object.values(lineage?.links ?? {}))
    paint(pen, sheet, links, ink.accent, 1.5);
}

/** The more they cover the fainter they are. Gives how much to fade them afterwards. */
function paint(pen: Pen, sheet: Sheet, links: number[], colour: string, weight: number): number {
  const { width, height, ratio } = sheet.frame;
  const ways: Point[][] = [];
  let length = 0;
  for (const link of links) {
    const way = wayOf(sheet, link);
    const bounds = boundsOf(way.map(({ x, y }) => ({ x, y, width: 0, height: 0 })));
    if (!sheet.touches(bounds)) continue;
    ways.push(way);
    length += Math.min(width, Math.max(bounds.width, bounds.height));
  }
  const isDetailed = ways.length <= MOST_WITH_DETAIL;
  const strength = Math.min(1, ((0.05 * width * height) / length) ** 0.7);
  pen.globalAlpha = Math.max(FAINTEST, strength);
  // A line of one device pixel is far quicker to draw than any other.
  pen.lineWidth = strength > 0.3 && isDetailed ? weight : 1 / ratio;
  pen.strokeStyle = pen.fillStyle = colour;
  for (let start = 0; start < ways.length; start += IN_A_PATH) {
    pen.beginPath();
    for (const way of ways.slice(start, start + IN_A_PATH))
      trace(pen, way, sheet.chart.isLayered && isDetailed);
    pen.stroke();
  }
  if (isDetailed && sheet.mark !== "bar") {
    pen.beginPath();
    for (const way of ways) traceHead(pen, way, sheet);
    pen.fill();
  }
  pen.globalAlpha = 1;
  return Math.sqrt(Math.min(1, strength / FAINTEST));
}

function wayOf(sheet: Sheet, link: number): Point[] {
  const { links, bends, isLayered } = sheet.chart;
  const { x, y, k } = sheet.frame.view;
  const [source, target] = [sheet.boxOf(links[2 * link]!), sheet.boxOf(links[2 * link + 1]!)];
  const passed = bends[link] ?? [];
  const between = Array.from({ length: passed.length / 2 }, (_, at) => ({
    x: passed[2 * at]! * k + x,
    y: passed[2 * at + 1]! * k + y,
  }));
  const rim = isLayered ? sideOf : rimOf;
  return [
    rim(source, between[0] ?? centreOf(target)),
    ...between,
    rim(target, between.at(-1) ?? centreOf(source)),
  ];
}

function sideOf(box: Box, towards: Point): Point {
  const { x, y } = centreOf(box);
  return { x: x + (Math.sign(towards.x - x) * box.width) / 2, y };
}

function rimOf(box: Box, towards: Point): Point {
  const { x, y } = centreOf(box);
  const [dx, dy] = [towards.x - x, towards.y - y];
  const share = Math.min(1, box.width / 2 / Math.abs(dx), box.height / 2 / Math.abs(dy));
  return { x: x + dx * share, y: y + dy * share };
}

function trace(pen: Pen, way: Point[], isCurved: boolean) {
  way.forEach(({ x, y }, at) => {
    const last = way[at - 1];
    if (!last) pen.moveTo(x, y);
    else if (isCurved) pen.bezierCurveTo((last.x + x) / 2, last.y, (last.x + x) / 2, y, x, y);
    else pen.lineTo(x, y);
  });
}

function traceHead(pen: Pen, way: Point[], { chart, mark }: Sheet) {
  const [from, { x, y }] = [way.at(-2)!, way.at(-1)!];
  const angle = Math.atan2(chart.isLayered ? 0 : y - from.y, x - from.x);
  const size = mark === "box" ? HEAD + 1 : HEAD - 1;
  pen.moveTo(x, y);
  for (const turn of [-0.45, 0.45])
    pen.lineTo(x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn));
}
