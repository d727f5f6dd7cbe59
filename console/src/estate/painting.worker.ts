/** Paint frames of the estate, away from the thread that answers the mouse. */
import inter from "@fontsource-variable/inter/files/inter-latin-wght-normal.woff2?url";

import type { Chart, Label } from "./chart";
import { paintLabels } from "./labels";
import type { Look } from "./look";
import { paintMarks, paintRings } from "./marks";
import { type Frame, Sheet } from "./sheet";
import { paintLitWires, paintWires } from "./wires";

/** A chart or a look is sent only when it is new. */
export interface Order {
  chart?: Chart;
  look?: Look;
  frame: Frame;
}

export interface Painting {
  image: ImageBitmap;
  labels: Label[];
}

// A worker has none of the page's fonts. If this one does not load, the system's will do.
const font = new FontFace("Inter Variable", `url(${inter})`, { weight: "100 900" });
(self as unknown as FontFaceSource).fonts.add(font);
const hasFont = font.load().catch(() => undefined);

const canvas = new OffscreenCanvas(1, 1);
// This keeps the painting on this thread, and off the one that puts the page on the screen.
const pen = canvas.getContext("2d", { willReadFrequently: true, alpha: false })!;
let chart: Chart, look: Look;

function paint({ frame, ...fresh }: Order) {
  [chart, look] = [fresh.chart ?? chart, fresh.look ?? look];
  const { width, height, margin, ratio } = frame;
  canvas.width = Math.round((width + 2 * margin) * ratio);
  canvas.height = Math.round((height + 2 * margin) * ratio);
  pen.fillStyle = look.ink.page;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(ratio, 0, 0, ratio, margin * ratio, margin * ratio);
  pen.textBaseline = "middle";
  const sheet = new Sheet(chart, look, frame);
  paintWires(pen, sheet);
  paintMarks(pen, sheet, true);
  paintLitWires(pen, sheet);
  paintMarks(pen, sheet, false);
  paintRings(pen, sheet);
  const labels = paintLabels(pen, sheet);
  const image = canvas.transferToImageBitmap();
  postMessage({ image, labels } satisfies Painting, { transfer: [image] });
}

onmessage = ({ data }: MessageEvent<Order>) =>
  void hasFont.then(() => paint(data)).catch(reportError);
