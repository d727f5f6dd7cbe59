/** Name as many dots and bars as there is room for, the most telling first. */
import { type Box, overlap } from "../layouts/geometry";
import type { Label } from "./chart";
import { partsOf } from "./marks";
import type { Pen, Sheet } from "./sheet";

const [SIZE, HEIGHT, PADDING] = [11, 14, 3];
// So many of the best connected are named even if that covers other assets, but well apart.
const [LANDMARKS, LANDMARK_ROOM] = [14, 44];
const MOST_TRIED = 1500;
const CELL = 32;

export function paintLabels(pen: Pen, sheet: Sheet): Label[] {
  if (sheet.mark === "box") return [];
  const { look, degrees } = sheet;
  const [marks, taken, labels] = [new Grid(), new Grid(), new Array<Label>()];
  const wanted = sheet.visible.filter((asset) => !sheet.isDim(asset));
  for (const asset of wanted) marks.add(sheet.boxOf(asset));
  const weight = (asset: number) =>
    asset === look.lineage?.asset
      ? Infinity
      : degrees[asset]! + (look.statuses.get(asset) === "damaged" ? 1e6 : 0);
  wanted.sort((a, b) => weight(b) - weight(a));

  const isCrowded = wanted.length > MOST_TRIED / 4;
  let landmarks = 0;
  for (const asset of wanted.slice(0, MOST_TRIED)) {
    const status = look.statuses.get(asset);
    const parts = partsOf(pen, sheet, asset, SIZE, status && ` ${status}`);
    const own = sheet.boxOf(asset);
    const isOnScreen = sheet.touches(own, 0);
    const free = around(own, parts.width + 2 * PADDING).filter(
      (box) => !taken.meets(box) && (!isOnScreen || isWithin(box, sheet)),
    );
    let box = free.find((box) => !marks.meets(box));
    const isLandmark =
      !box && isOnScreen && landmarks < LANDMARKS && (isCrowded || weight(asset) >= 1e6);
    if (isLandmark) box = free.find((box) => !taken.meets(grown(box, LANDMARK_ROOM)));
    if (!box) continue;
    landmarks += +isLandmark;
    taken.add(box);
    labels.push({ ...box, asset });
    if (isLandmark || asset === look.lineage?.asset) paintPlate(pen, sheet, box, own);
    else paintClearing(pen, sheet, box);
    parts.paint(box.x + PADDING, box.y + HEIGHT / 2 + 0.5);
  }
  return labels;
}

/** To the right of a mark, to its left, below it and above it. */
function around({ x, y, width: across, height: down }: Box, width: number): Box[] {
  const [level, centred, gap] = [y + (down - HEIGHT) / 2, x + (across - width) / 2, 4];
  return [
    { x: x + across + gap, y: level },
    { x: x - gap - width, y: level },
    { x: centred, y: y + down + gap / 2 },
    { x: centred, y: y - gap / 2 - HEIGHT },
  ].map((corner) => ({ ...corner, width, height: HEIGHT }));
}

function isWithin({ x, y, width, height }: Box, { frame }: Sheet): boolean {
  return x >= 0 && y >= 0 && x + width <= frame.width && y + height <= frame.height;
}

function grown({ x, y, width, height }: Box, by: number): Box {
  return { x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by };
}

/** Links fade behind a name. */
function paintClearing(pen: Pen, { look }: Sheet, { x, y, width, height }: Box) {
  pen.globalAlpha = 0.85;
  pen.fillStyle = look.ink.page;
  pen.fillRect(x, y + 1, width, height - 2);
  pen.globalAlpha = 1;
}

/** Among a crowd, a name needs a ground of its own, and its mark an outline. */
function paintPlate(pen: Pen, { look }: Sheet, box: Box, own: Box) {
  const [plate, outline] = [grown(box, 2), grown(own, 0.75)];
  pen.lineWidth = 1;
  pen.beginPath();
  pen.roundRect(plate.x, plate.y, plate.width, plate.height, 5);
  [pen.fillStyle, pen.strokeStyle] = [look.ink.surface, look.ink["line-strong"]];
  pen.fill();
  pen.stroke();
  pen.beginPath();
  pen.roundRect(outline.x, outline.y, outline.width, outline.height, outline.height / 2);
  pen.strokeStyle = look.ink.text;
  pen.stroke();
}

/** Boxes, filed by where they are. */
class Grid {
  private readonly cells = new Map<number, Box[]>();

  add(box: Box) {
    for (const key of keysOf(box)) if (!this.cells.get(key)?.push(box)) this.cells.set(key, [box]);
  }

  meets(box: Box): boolean {
    return keysOf(box).some((key) => this.cells.get(key)?.some((other) => overlap(box, other)));
  }
}

function keysOf({ x, y, width, height }: Box): number[] {
  const keys = [];
  for (let i = Math.floor(x / CELL); i * CELL <= x + width; i++) {
    for (let j = Math.floor(y / CELL); j * CELL <= y + height; j++) keys.push(i * 4096 + j);
  }
  return keys;
}
