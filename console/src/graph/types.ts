/** What a picture of the graph is made of. */
import type { Schemas } from "../api/client";

export type Brief = Schemas["Brief"];
export type Card = Schemas["Card"];
export type Link = Schemas["Link"];
export type Scene = Schemas["Scene"];
export type Trail = Schemas["Trail"];
export type Side = "up" | "down";

/** What a view has to say of a card. `status` is one that `Status` knows. */
export interface Mark {
  status?: string;
  label?: string;
  /** In place of its kind. */
  note?: string;
  isDim?: boolean;
}

/** A card for something that is not in the graph. */
export function bareCard(id: string, name: string, kind: string): Card {
  return {
    ...{ id, name, kind, system: "", owners: [], namespace: "" },
    ...{ columns: [], partial: false, dropped: false, checks: 0, findings: 0 },
    ...{ round: 0, anchor: null, side: null, more_up: 0, more_down: 0 },
  };
}
