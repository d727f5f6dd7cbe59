/** Paint the estate's assets: as boxes with their names when near, and as dots or bars when far. */
import { centreOf } from "../layouts/geometry";
import { HEIGHT, INSET } from "./chart";
import { FAMILY, type Pen, type Sheet } from "./sheet";

const DIM = 0.2;
// More rings than this would hide the assets that they are about.
const MOST_RINGS = 400;

/** Those that are dimmed, or the others. */
export function paintMarks(pen: Pen, sheet: Sheet, isDim: boolean) {
  const paint = sheet.mark === "box" ? paintBox : paintSmall;
  pen.globalAlpha = isDim && sheet.mark !== "box" ? DIM : 1;
  for (const asset of sheet.visible) if (sheet.isDim(asset) === isDim) paint(pen, sheet, asset);
  pen.globalAlpha = 1;
}

/** Round the dots and bars of what is damaged or chosen. */
export function paintRings(pen: Pen, sheet: Sheet) {
  const { look, visible } = sheet;
  if (sheet.mark === "box") return;
  const marked = visible.filter((asset) => look.statuses.has(asset) && !sheet.isDim(asset));
  const isFew = marked.length <= MOST_RINGS;
  for (const asset of marked) {
    const status = look.statuses.get(asset)!;
    if (isFew || status === "damaged") ring(pen, sheet, asset, sheet.toneOf(status), 2);
  }
  if (look.lineage) ring(pen, sheet, look.lineage.asset, look.ink.accent, 4);
}

function paintSmall(pen: Pen, sheet: Sheet, asset: number) {
  const box = sheet.boxOf(asset);
  pen.fillStyle = sheet.look.hues[sheet.look.hueOf[asset]!]!;
  if (sheet.mark === "bar" || box.width < 3)
    return pen.fillRect(box.x, box.y, box.width, box.height);
  const { x, y } = centreOf(box);
  pen.beginPath();
  pen.arc(x, y, box.width / 2, 0, 2 * Math.PI);
  pen.fill();
}

function ring(pen: Pen, sheet: Sheet, asset: number, colour: string, gap: number) {
  const { x, y, width, height } = sheet.boxOf(asset);
  pen.strokeStyle = colour;
  pen.lineWidth = 1 + gap / 4;
  pen.beginPath();
  pen.roundRect(x - gap, y - gap, width + 2 * gap, height + 2 * gap, height / 2 + gap);
  pen.stroke();
}

/** In the chart's own units. Dimmed, it loses its colour and its weight, and can still be read. */
function paintBox(pen: Pen, sheet: Sheet, asset: number) {
  const { chart, look, frame } = sheet;
  const [{ x, y }, width, { ink }] = [sheet.boxOf(asset), chart.widths[asset]!, look];
  const [isDim, isSelected] = [sheet.isDim(asset), asset === look.lineage?.asset];
  const status = look.statuses.get(asset);
  const hue = isDim ? ink["line-strong"] : look.hues[look.hueOf[asset]!]!;
  pen.save();
  pen.transform(frame.view.k, 0, 0, frame.view.k, x, y);
  pen.beginPath();
  pen.roundRect(0, 0, width, HEIGHT, 7);
  pen.fillStyle = isDim ? ink.page : ink.surface;
  pen.fill();
  pen.fillStyle = hue;
  pen.globalAlpha = 0.09;
  pen.fill();
  pen.globalAlpha = 1;
  pen.strokeStyle = isDim
    ? ink.line
    : look.lineage
      ? ink.accent
      : status
        ? sheet.toneOf(status)
        : ink["line-strong"];
  pen.lineWidth = isSelected ? 2.5 : 1;
  pen.stroke();
  pen.beginPath();
  pen.arc(INSET, HEIGHT / 2, 4.5, 0, 2 * Math.PI);
  pen.fill();

  if (status) {
    pen.font = `600 11px ${FAMILY}`;
    pen.fillStyle = isDim ? ink.muted : sheet.toneOf(status);
    const start = width - 4 - pen.measureText(status).width;
    // Links fade behind it.
    [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = [ink.page, 3, "round"];
    pen.strokeText(status, start, -8);
    pen.fillText(status, start, -8);
  }
  const left = 2 * INSET - 3;
  const parts = partsOf(pen, sheet, asset, 13);
  pen.transform(Math.min(1, (width - left - 6) / parts.width), 0, 0, 1, left, HEIGHT / 2 + 0.5);
  parts.paint(0, 0);
  pen.restore();
}

/** A name with its last part in bold, as everywhere in the console. */
export function partsOf(pen: Pen, sheet: Sheet, asset: number, size: number, after = "") {
  const { ink, lastPartOf, statuses } = sheet.look;
  const [name, isDim] = [sheet.chart.names[asset]!, sheet.isDim(asset)];
  const parts = [
    { text: name.slice(0, lastPartOf[asset]), weight: 400, colour: ink.muted },
    {
      text: name.slice(lastPartOf[asset]),
      weight: isDim ? 400 : 560,
      colour: isDim ? ink.muted : ink.text,
    },
    { text: after, weight: 560, colour: sheet.toneOf(statuses.get(asset) ?? "") },
  ]
    .filter(({ text }) => text)
    .map(({ text, weight, colour }) => {
      const font = (pen.font = `${weight} ${size}px ${FAMILY}`);
      return { text, colour, font, width: pen.measureText(text).width };
    });
  return {
    width: parts.reduce((sum, { width }) => sum + width, 0),
    paint(x: number, y: number) {
      for (const { text, colour, font, width } of parts) {
        [pen.font, pen.fillStyle] = [font, colour];
        pen.fillText(text, x, y);
        x += width;
      }
    },
  };
}
