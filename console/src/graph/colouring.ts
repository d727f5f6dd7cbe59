/** Colour assets by kind, system, owner or health. */
import { useMemo } from "react";

import { useOverview } from "../api/graph";
import { useCondition } from "../api/work";
import { useChoice } from "../shell/address";
import { kindName } from "../ui/kinds";
import type { Brief, Mark } from "./types";

const WAYS = ["kind", "system", "owner", "health"] as const;
const HUES = 8;
const NONE = "--hue-none";

export function useColourChoice() {
  return [...useChoice("colour", WAYS), WAYS] as const;
}

/** `hue` is the name of a token, such as `--hue-2`. */
export interface Group {
  name: string;
  hue: string;
}

export type Coloured = Pick<Brief, "id" | "kind" | "system" | "owners">;

export interface Colouring {
  by: (typeof WAYS)[number];
  /** In the legend's order. */
  groups: Group[];
  groupOf: (asset: Coloured) => Group;
}

const HEALTH = {
  damaged: { name: "damaged", hue: "--bad" },
  affected: { name: "affected", hue: "--hue-2" },
  sound: { name: "nothing wrong seen", hue: "--good" },
  unknown: { name: "not known", hue: NONE },
};

/** Hues go to the workspace's largest groups, so that a group has one colour in every picture. */
export function useColouring(): Colouring {
  const [by] = useColourChoice();
  const overview = useOverview().data;
  const condition = useCondition().data;
  return useMemo(() => {
    if (by === "health") {
      const states = new Map(condition?.sound.map((id) => [id, HEALTH.sound]));
      for (const { id, state } of condition?.assets ?? []) states.set(id, HEALTH[state]);
      return {
        by,
        groups: Object.values(HEALTH),
        groupOf: ({ id }) => states.get(id) ?? HEALTH.unknown,
      };
    }
    const shown = by === "kind" ? kindName : String;
    const largest = overview?.[`${by}s`].slice(0, HUES) ?? [];
    const named = new Map(
      largest.map(({ name }, at) => [name, { name: shown(name), hue: `--hue-${at}` }]),
    );
    const other = { name: `other ${by}s`, hue: NONE };
    const nobody = { name: "no owner", hue: "--line-strong" };
    return {
      by,
      groups: [...named.values(), other, nobody],
      groupOf: (asset) => {
        const values = by === "owner" ? asset.owners : [asset[by]];
        return (
          values.map((value) => named.get(value)).find(Boolean) ?? (values.length ? other : nobody)
        );
      },
    };
  }, [by, overview, condition]);
}

/** Damage is shown on a card whatever the colours stand for. */
export function useDamageMarks(): Map<string, Mark> {
  const assets = useCondition().data?.assets;
  return useMemo(() => new Map(assets?.map(({ id, state }) => [id, { status: state }])), [assets]);
}

/** The groups that some of `assets` are in, with how many. */
export function tally({ groups, groupOf }: Colouring, assets: Iterable<Coloured>) {
  const counts = new Map<Group, number>();
  for (const asset of assets) {
    const group = groupOf(asset);
    counts.set(group, (counts.get(group) ?? 0) + 1);
  }
  return groups.flatMap((group) =>
    counts.has(group) ? [{ ...group, count: counts.get(group)! }] : [],
  );
}
