/** How the estate is coloured and lit, in values that need no CSS. */
import type { Colouring } from "../graph/colouring";
import type { Brief, Mark } from "../graph/types";
import { token } from "../shell/theme";
import { splitName } from "../ui/kinds";
import type { Lineage } from "./lineage";

const INKS = [
  "page",
  "surface",
  "line",
  "line-strong",
  "wire",
  "text",
  "muted",
  "accent",
  "bad",
  "warn",
] as const;

export interface Look {
  ink: Record<(typeof INKS)[number], string>;
  hues: string[];
  /** For each asset, its place among `hues`, and where the last part of its name starts. */
  hueOf: Uint8Array;
  lastPartOf: Uint16Array;
  /** Such as "damaged". It is written out, whatever the colours stand for. */
  statuses: Map<number, string>;
  lineage?: Lineage;
}

export function lookOf(
  assets: Brief[],
  { groups, groupOf }: Colouring,
  marks: Map<string, Mark>,
): Look {
  const statuses = new Map<number, string>();
  assets.forEach(({ id }, asset) => {
    const status = marks.get(id)?.status;
    if (status) statuses.set(asset, status);
  });
  return {
    ink: Object.fromEntries(INKS.map((name) => [name, token(`--${name}`)])) as Look["ink"],
    hues: groups.map(({ hue }) => token(hue)),
    hueOf: Uint8Array.from(assets, (asset) => groups.indexOf(groupOf(asset))),
    lastPartOf: Uint16Array.from(assets, (asset) => splitName(asset)[0].length),
    statuses,
  };
}
