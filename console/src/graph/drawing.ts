/** A picture of cards as an SVG file: all of it, on screen or not, with its colours and lit path. */
import { boundsOf, type Box } from "../layouts/geometry";
import { token } from "../shell/theme";
import { type CardData, summaryOf } from "./CardNode";
import type { Group } from "./colouring";
import { FONT, SIZE, widthOf } from "./measure";
import { HEAD, type Wire } from "./wires";

export interface Drawing {
  boxes: Map<string, Box>;
  cards: CardData[];
  wires: Wire[];
}

const MARGIN = 32;
const LEGEND_ROW = 20;
const WIRE_HUES = { link: "--wire", dim: "--line-strong", value: "--accent", rows: "--accent" };

const ROW_HUES = {
  chosen: ["--accent", "--surface"],
  value: ["--accent-soft", "--accent"],
  rows: [null, "--accent"],
  none: [null, "--text"],
} as const;
const KEY = "Bold lines carry the marked column's values. Thin ones only filter, join or group.";

type Attributes = Record<string, string | number>;

/** Built as elements, so that a name can never be read as markup. */
function element(name: string, attributes: Attributes, ...children: (Element | string)[]): Element {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  // XML cannot hold these characters at all.
  made.append(
    ...children.map((one) =>
      typeof one === "string" ? one.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd") : one,
    ),
  );
  return made;
}

/** Its length is fixed, so that it fits its card in whatever font the viewer has. */
function text(
  content: string,
  x: number,
  y: number,
  font: string,
  hue: string,
  room = Infinity,
): Element {
  const [weight = "", size = ""] = font.split(" ");
  const textLength = Math.min(room, Math.round(widthOf(content, font)));
  const look = { "font-weight": weight, "font-size": size, fill: token(hue) };
  return element("text", { x, y, ...look, textLength, lengthAdjust: "spacingAndGlyphs" }, content);
}

export function svgOf({ boxes, cards, wires }: Drawing, legend: Group[]): string {
  const bounds = boundsOf(boxes.values());
  const key = cards.some(({ lights }) => lights) ? KEY : "";
  const widest = Math.max(
    bounds.width,
    widthOf(key, FONT.row),
    ...legend.map(({ name }) => widthOf(name, FONT.row) + 16),
  );
  const [x, y] = [bounds.x - 2 * MARGIN, bounds.y - MARGIN];
  const width = Math.ceil(widest) + 4 * MARGIN;
  const height = bounds.height + 2.5 * MARGIN + legend.length * LEGEND_ROW;
  const heads = Object.entries(WIRE_HUES).map(([id, hue]) =>
    element(
      "marker",
      {
        id,
        markerWidth: HEAD + 1,
        markerHeight: 8,
        refX: 1,
        refY: 4,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      element("path", { d: `M0 0.5L${HEAD + 1} 4L0 7.5z`, fill: token(hue) }),
    ),
  );
  const svg = element(
    "svg",
    {
      width,
      height,
      viewBox: `${x} ${y} ${width} ${height}`,
      "font-family": "Inter, system-ui, sans-serif",
    },
    element("defs", {}, ...heads),
    element("rect", { x, y, width, height, fill: token("--page") }),
    ...wires.map(({ path, look, isDashed }) =>
      element("path", {
        d: path,
        fill: "none",
        stroke: token(WIRE_HUES[look]),
        "stroke-width": look === "value" ? 2 : 1.2,
        "stroke-dasharray": isDashed ? "4 4" : "none",
        "marker-end": `url(#${look})`,
      }),
    ),
    ...(key ? [text(key, bounds.x, bounds.y - 12, FONT.row, "--muted")] : []),
    ...cards.map((data) => cardOf(data, boxes.get(data.card.id)!)),
    ...legend.flatMap(({ name, hue }, at) => {
      const top = bounds.y + bounds.height + MARGIN + at * LEGEND_ROW;
      const swatch = element("rect", {
        x: bounds.x,
        y: top,
        width: 10,
        height: 10,
        rx: 3,
        fill: token(hue),
      });
      return [swatch, text(name, bounds.x + 16, top + 9, FONT.row, "--text")];
    }),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(svg)}\n`;
}

function cardOf(
  { card, shape, rows, hue, mark, lights, isDim, isFocus }: CardData,
  { x, y, width, height }: Box,
): Element {
  const room = width - 2 * SIZE.inset;
  const outline = { stroke: token(lights ? "--accent" : isFocus ? "--text" : "--line-strong") };
  const parts = [
    element("title", {}, card.name),
    element("rect", { width, height, rx: 8, fill: token("--surface"), ...outline }),
    element("rect", { x: SIZE.inset + 2, y: 11, width: 14, height: 14, rx: 4, fill: token(hue) }),
  ];
  let top = 5;
  for (const line of shape.title)
    parts.push(text(line, SIZE.text, (top += SIZE.title), FONT.title, "--text"));
  for (const line of shape.qualifier)
    parts.push(text(line, SIZE.text, (top += SIZE.qualifier), FONT.qualifier, "--muted"));
  const onPath = shape.rows ? "" : [...(lights?.keys() ?? [])].join(", ");
  const note = [onPath || (mark?.note ?? summaryOf(card)), mark?.label ?? mark?.status]
    .filter(Boolean)
    .join(" · ");
  parts.push(
    text(note, SIZE.inset, top + 20, FONT.qualifier, onPath ? "--accent" : "--muted", room),
  );
  if (shape.hasFinder) {
    const shown = `${rows.shown.length} of ${card.columns.length} columns shown`;
    parts.push(text(shown, SIZE.inset, shape.rowsTop - 12, FONT.qualifier, "--muted"));
  }
  rows.shown.forEach(({ name }, at) => {
    const y = shape.rowsTop + at * SIZE.row;
    const [fill, ink] = ROW_HUES[lights?.get(name) ?? "none"];
    const row = { x: 1, y, width: width - 2, height: SIZE.row };
    if (fill) parts.push(element("rect", { ...row, fill: token(fill) }));
    parts.push(text(name, SIZE.inset, y + 16, FONT.row, ink, room));
  });
  if (card.more_up) {
    const label = `+${card.more_up}`;
    parts.push(text(label, -6 - widthOf(label, FONT.qualifier), 40, FONT.qualifier, "--muted"));
  }
  if (card.more_down)
    parts.push(text(`+${card.more_down}`, width + 6, 40, FONT.qualifier, "--muted"));
  return element("g", { transform: `translate(${x} ${y})`, opacity: isDim ? 0.45 : 1 }, ...parts);
}
