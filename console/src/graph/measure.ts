/** How big each card is. Names are wrapped here, so that the layout knows and none is cut off. */
import { splitName } from "../ui/kinds";
import type { Card } from "./types";

/** cards.css draws what these measure. */
export const SIZE = {
  inset: 10,
  text: 36,
  title: 18,
  qualifier: 16,
  foot: 28,
  finder: 28,
  row: 24,
  rows: 9,
};

export const FONT = {
  title: '600 14px "Inter Variable", system-ui, sans-serif',
  qualifier: '400 12px "Inter Variable", system-ui, sans-serif',
  row: '400 13px "Inter Variable", system-ui, sans-serif',
};

const [NARROWEST, WIDEST] = [180, 288];
/** More columns than this are not taken in at a glance. */
const FEW = 6;

/** A card's size never depends on what is chosen in it, so choosing moves nothing. */
export interface Shape {
  width: number;
  height: number;
  title: string[];
  qualifier: string[];
  /** How many columns it shows at once, and the height at which the first starts. */
  rows: number;
  rowsTop: number;
  hasFinder: boolean;
  /** The title as large as fills the card, which is all that is shown from afar. */
  poster: { size: number; lines: string[] };
}

let pen: CanvasRenderingContext2D | undefined;

export function widthOf(text: string, font: string): number {
  pen ??= document.createElement("canvas").getContext("2d")!;
  pen.font = font;
  return pen.measureText(text).width;
}

/** Broken after a separator where there is one. Joined, the lines are the text. */
export function wrap(text: string, fits: (line: string) => boolean): string[] {
  if (fits(text)) return text ? [text] : [];
  const lines = [""];
  for (const part of text.match(/[^\s._/-]*[\s._/-]|[^\s._/-]+/g) ?? []) {
    for (const piece of fits(part) ? [part] : [...part]) {
      if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push("");
      lines[lines.length - 1] += piece;
    }
  }
  return lines;
}

/** One width for all, so that later cards fit the layers of the first. */
export function commonWidth(cards: Card[], isOpen: (card: Card) => boolean): number {
  const needs = cards.flatMap((card) => {
    const longest = card.columns.reduce((a, { name }) => (name.length > a.length ? name : a), "");
    return [
      widthOf(splitName(card)[1], FONT.title) + SIZE.text + SIZE.inset + 2,
      isOpen(card) ? widthOf(longest, FONT.row) + 2 * SIZE.inset + 24 : 0,
    ];
  });
  return Math.min(WIDEST, Math.ceil(Math.max(NARROWEST, ...needs) / 4) * 4);
}

export function shapeOf(card: Card, width: number, isOpen: boolean): Shape {
  const room = width - SIZE.text - SIZE.inset;
  const [before, last] = splitName(card);
  const title = wrap(last, (line) => widthOf(line, FONT.title) <= room);
  const qualifier = [before.replace(/\.$/, ""), card.namespace].flatMap((text) =>
    wrap(text, (line) => widthOf(line, FONT.qualifier) <= room),
  );
  const head = 9 + title.length * SIZE.title + qualifier.length * SIZE.qualifier + SIZE.foot;
  const rows = isOpen ? Math.min(card.columns.length, SIZE.rows) : 0;
  const hasFinder = isOpen && card.columns.length > FEW;
  const rowsTop = head + (hasFinder ? SIZE.finder : 0) + 4;
  const height = rows ? rowsTop + rows * SIZE.row + 4 : head;
  return {
    width,
    height,
    title,
    qualifier,
    rows,
    rowsTop,
    hasFinder,
    poster: posterOf(last, width, height),
  };
}

function posterOf(title: string, width: number, height: number): Shape["poster"] {
  for (let size = 30; ; size -= 4) {
    const fits = (line: string) =>
      (widthOf(line, FONT.title) * size) / 14 <= width - 2 * SIZE.inset;
    const lines = wrap(title, fits);
    const isClean = lines.slice(0, -1).every((line) => /[\s._/-]$/.test(line));
    if (size <= 14 || (isClean && lines.length * size * 1.1 <= height - 18)) return { size, lines };
  }
}
