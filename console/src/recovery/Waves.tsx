/** Steps as cards, with a layer for each wave. */
import { ListFilter } from "lucide-react";
import { useMemo, useState } from "react";

import { useSubgraph } from "../api/graph";
import { CardGraph } from "../graph/CardGraph";
import { bareCard, type Card, type Mark } from "../graph/types";
import { Empty, Loaded } from "../ui/states";
import { lookOf } from "../ui/Status";
import { layersOf } from "./layers";
import type { Context } from "./queries";
import { type Entry, waveName } from "./steps";
import { actionName } from "./wording";

interface Props {
  entries: Entry[];
  /** The others are dimmed. */
  lit: Entry[];
  parents: Context["parents"];
  selected?: string;
  onSelect: (id: string | null) => void;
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

export function Waves({ entries, lit, parents, selected, onSelect }: Props) {
  // A result that comes in must not have the picture laid out again.
  const [steps, setSteps] = useState(entries.map(({ step }) => step));
  if (steps.length !== entries.length || entries.some(({ step }, at) => step !== steps[at]))
    setSteps(entries.map(({ step }) => step));
  const subgraph = useSubgraph(steps.map(({ id }) => id));

  const picture = useMemo(() => {
    if (!subgraph.data) return undefined;
    const known = new Map(subgraph.data.cards.map((card) => [card.id, card]));
    const layers = layersOf(steps, parents);
    // The links are the plan's own: the graph may have changed since it was compiled.
    const links = steps.flatMap(({ id }) =>
      (parents[id] ?? [])
        .filter((source) => layers.has(source))
        .map((source) => ({ source, target: id, kind: "feeds" as const, via: null })),
    );
    // An asset may have left the graph since.
    const cards = steps.map(({ id, asset }) => known.get(id) ?? bareCard(id, asset ?? id, "asset"));
    const waves = new Map(steps.map(({ id, wave }) => [layers.get(id), wave]));
    return {
      layers,
      layerName: (layer: number) => waveName(waves.get(layer)!),
      opensOn: (steps.find(({ role }) => role === "damaged") ?? steps[0])?.id,
      scene: { ...subgraph.data, cards, links },
    };
  }, [subgraph.data, steps, parents]);

  const isLit = new Set(lit);
  const marks = new Map<string, Mark>(
    entries.map((entry) => [
      entry.step.id,
      {
        status: entry.status,
        note: entry.step.role === "kept" ? undefined : actionName(entry.step.action),
        isDim: !isLit.has(entry),
      },
    ]),
  );
  const hueOf = ({ id }: Card) => hueOfStatus(marks.get(id)?.status ?? "running");
  const actions = useMemo(() => ({ onSelect }), [onSelect]);
  if (!steps.length) return <Empty icon={ListFilter} title="No step matches" />;
  return (
    <Loaded query={subgraph} label="Drawing">
      {() =>
        picture && (
          <CardGraph
            {...picture}
            label="The plan's waves"

            {...{ marks, hueOf, selected, actions }}
          />
        )
      }
    </Loaded>
  );
}
