/** Name as many dots and bars as there is room for, the most telling first. */
import { type Box, overlap } from "../layouts/geometry";
import type { Label } from "./chart";
import { partsOf } from "./marks";
import type { Pen, Sheet } from "./sheet";

const [SIZE, HEIGHT, PADDING] = [11, 12, 3];
// In a crowd, only so many of the best connected are named, well apart, and may cover others.
const [CROWD, LANDMARKS, LANDMARK_ROOM] = [900, 12, 44];
// With so few in sight, dimmed assets are named too.
const FEW = 40;
const CELL = 32;

export function paintLabels(pen: Pen, sheet: Sheet): Label[] {
  if (sheet.mark === "box") return [];
  const { look, degrees, visible, frame } = sheet;
  const [marks, taken, labels] = [new Grid(), new Grid(), new Array<Label>()];
  // Where the zoom buttons and the minimap float.
  taken.add({ x: 0, y: frame.height - 48, width: 112, height: 48 });
  taken.add({ x: frame.width - 166, y: frame.height - 110, width: 166, height: 110 });
  const wanted = visible.filter((asset) => visible.length <= FEW || !sheet.isDim(asset));
  const isCrowded = wanted.length > CROWD;
  if (!isCrowded) for (const asset of wanted) marks.add(sheet.boxOf(asset));
  const urgency = (asset: number) =>
    asset === look.lineage?.asset
      ? 2
      : sheet.isDim(asset)
        ? -1
        : +(look.statuses.get(asset) === "damaged");
  wanted.sort((a, b) => urgency(b) - urgency(a) || degrees[b]! - degrees[a]!);

  let landmarks = 0;
  for (const asset of wanted.slice(0, CROWD)) {
    const own = sheet.boxOf(asset);
    const isOnScreen = sheet.touches(own, 0);
    const mayCover = isOnScreen && landmarks < LANDMARKS && (isCrowded || urgency(asset) > 0);
    if (isCrowded && !mayCover) continue;
    const status = look.statuses.get(asset);
    const parts = partsOf(pen, sheet, asset, SIZE, status && ` ${status}`);
    const free = around(sheet, own, parts.width + 2 * PADDING).filter(
      (box) => !taken.meets(box) && (!isOnScreen || isWithin(box, sheet)),
    );
    const clear = isCrowded ? undefined : free.find((box) => !marks.meets(box));
    const box =
      clear ??
      free.find(
        (box) => mayCover && (urgency(asset) > 1 || !taken.meets(grown(box, LANDMARK_ROOM))),
      );
    if (!box) continue;
    const hasPlate = !clear || urgency(asset) > 1;
    landmarks += +!clear;
    taken.add(grown(box, hasPlate ? 3 : 0));
    labels.push({ ...box, asset });
    if (hasPlate) paintPlate(pen, sheet, box, own);
    else paintClearing(pen, sheet, box);
    parts.paint(box.x + PADDING, box.y + HEIGHT / 2 + 0.5);
  }
  return labels;
}

/** The places for a mark's name, best first. */
function around({ chart, mark, visible, frame }: Sheet, own: Box, width: number): Box[] {
  const [level, centred] = [own.y + (own.height - HEIGHT) / 2, own.x + (own.width - width) / 2];
  const [right, left, below, above] = [
    { x: own.x + own.width + 4, y: level },
    { x: own.x - 4 - width, y: level },
    { x: centred, y: own.y + own.height + 6 },
    { x: centred, y: own.y - 6 - HEIGHT },
  ].map((corner) => ({ ...corner, width, height: HEIGHT })) as [Box, Box, Box, Box];
  if (!chart.isLayered || mark === "bar") return [right, left, below, above];
  // Between layers, a name on either side could be taken for the next layer's.
  if (visible.length > FEW) return right.x + width > frame.width ? [right, left] : [right];
  return [above, below, right, left];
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
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

/** Among a crowd, a name needs a ground of its own, and its mark an outline. */
function paintPlate(pen: Pen, { look }: Sheet, box: Box, own: Box) {
  const [plate, outline] = [grown(box, 3), grown(own, 0.75)];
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
