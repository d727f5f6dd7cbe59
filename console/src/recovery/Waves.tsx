/** Steps as cards, with a layer for each wave. */
import { ListFilter } from "lucide-react";
import { useMemo, useState } from "react";

import { useSubgraph } from "../api/graph";
import { CardGraph } from "../graph/CardGraph";
import { bareCard, type Card, type Mark } from "../graph/types";
import { Empty, Loaded } from "../ui/states";
import { lookOf } from "../ui/Status";
import { number } from "../ui/words";
import { parentsOf, statusOf, type Tile } from "./folding";
import { layersOf } from "./layers";
import type { Context } from "./queries";
import { type Entry, waveName } from "./steps";
import { actionName } from "./wording";

interface Props {
  tiles: Tile[];
  /** The others are dimmed. */
  matching: Set<Entry>;
  parents: Context["parents"];
  selected?: string;
  onSelect: (id: string | null) => void;
  onUnfold: (wave: number) => void;
}

const HUES = {
  good: "--good",
  warn: "--warn",
  bad: "--bad",
  info: "--accent",
  neutral: "--hue-none",
};

/** The name of the token that colours a card with this status. */
export function hueOfStatus(status: string): string {
  return HUES[lookOf(status).tone];
}

function cardOf({ id, isFold, entries }: Tile): Card {
  return isFold
    ? bareCard(id, `+${number(entries.length)} more`, "steps")
    : bareCard(id, entries[0]!.name, "asset");
}

function markOf(tile: Tile, matching: Set<Entry>): Mark {
  const [status, having] = statusOf(tile);
  const isDim = !tile.entries.some((entry) => matching.has(entry));
  if (tile.isFold)
    return { status, isDim, note: "unfold", label: status && `${number(having)} ${status}` };
  const { role, action } = tile.entries[0]!.step;
  return { status, isDim, note: role === "kept" ? undefined : actionName(action) };
}

const shapeOf = (tiles: Tile[]) =>
  JSON.stringify(tiles.map(({ id, entries }) => [id, entries.length]));

export function Waves({ tiles, matching, parents, selected, onSelect, onUnfold }: Props) {
  // A result that comes in must not have the picture laid out again.
  const [drawn, setDrawn] = useState(tiles);
  if (shapeOf(drawn) !== shapeOf(tiles)) setDrawn(tiles);
  const subgraph = useSubgraph(drawn.filter(({ isFold }) => !isFold).map(({ id }) => id));

  const picture = useMemo(() => {
    if (!subgraph.data) return undefined;
    const known = new Map(subgraph.data.cards.map((card) => [card.id, card]));
    // The links are the plan's own: the graph may have changed since it was compiled.
    const above = parentsOf(drawn, parents);
    const links = drawn.flatMap(({ id }) =>
      above[id]!.map((source) => ({ source, target: id, kind: "feeds" as const, via: null })),
    );
    const layers = layersOf(drawn, above);
    // An asset may have left the graph since.
    const cards = drawn.map((tile) => known.get(tile.id) ?? cardOf(tile));
    const waves = new Map(drawn.map(({ id, wave }) => [layers.get(id), wave]));
    return {
      layers,
      layerName: (layer: number) => waveName(waves.get(layer)!),
      scene: { ...subgraph.data, cards, links },
    };
  }, [subgraph.data, drawn, parents]);

  const lit = tiles.filter(({ isFold, entries }) => !isFold && matching.has(entries[0]!));
  const opensOn = (lit.find(({ entries }) => entries[0]!.step.role === "damaged") ?? lit[0])?.id;
  const marks = new Map(tiles.map((tile) => [tile.id, markOf(tile, matching)]));
  const hueOf = ({ id }: Card) => hueOfStatus(marks.get(id)?.status ?? "running");
  const actions = useMemo(
    () => ({
      onSelect(id: string | null) {
        const fold = drawn.find((tile) => tile.isFold && tile.id === id);
        if (fold) onUnfold(fold.wave);
        else onSelect(id);
      },
    }),
    [drawn, onSelect, onUnfold],
  );
  if (!drawn.length) return <Empty icon={ListFilter} title="No step matches" />;
  return (
    <Loaded query={subgraph} label="Drawing">
      {() =>
        picture && (
          <CardGraph
            {...picture}
            label="The plan's waves"
            {...{ marks, hueOf, opensOn, selected, actions }}
          />
        )
      }
    </Loaded>
  );
}
