/** The graph beside the list, with a layer for each wave. */
import { useMemo } from "react";

import type { Schemas } from "../api/client";
import { useSubgraph } from "../api/graph";
import { CardGraph } from "../graph/CardGraph";
import { open } from "../graph/selection";
import type { Card, Mark } from "../graph/types";
import { Loaded } from "../ui/states";
import { count, number } from "../ui/words";
import { choose } from "./choosing";

interface Props {
  board: Schemas["Dashboard"];
  selected?: string;
  isStale: boolean;
}

const ACTIONS = { onSelect: choose, onOpen: open };
const SUBJECTS = {
  listed: "The listed assets, by wave. Choose one to see what it needs.",
  near: "What it needs, and what needs it.",
  chain: "The critical chain. Filter, or choose an asset, to see others.",
};

const waveName = (wave: number) => `Wave ${number(wave)}`;

function markOf({ failures, orphan }: Schemas["Placed"]): Mark {
  if (failures) return { status: "warned", label: count(failures, "failure") };
  return orphan ? { status: "skipped", label: "orphan" } : {};
}

export function Picture({ board: { drawn, picture, undrawn }, selected, isStale }: Props) {
  const subgraph = useSubgraph(drawn.map(({ id }) => id));
  const { data, isPlaceholderData } = subgraph;
  const shown = useMemo(() => {
    if (!data || isPlaceholderData) return undefined;
    const placed = new Map(drawn.map((one) => [one.id, one]));
    const names = new Set(data.cards.map(({ name }) => name));
    // Where the code that moves the data is drawn, the data goes through it.
    const links = data.links.filter(({ kind, via }) => kind !== "feeds" || !names.has(via ?? ""));
    return {
      // Failures count the findings that matter here.
      scene: { ...data, links, cards: data.cards.map((card) => ({ ...card, findings: 0 })) },
      layers: new Map(drawn.map(({ id, wave }) => [id, wave])),
      marks: new Map(drawn.map((one) => [one.id, markOf(one)])),
      hueOf: ({ id }: Card) => (placed.get(id)?.failures ? "--warn" : "--hue-none"),
    };
  }, [data, isPlaceholderData, drawn]);
  return (
    <div className="stage-main migration-picture">
      <Loaded query={subgraph} label="Drawing">
        {() =>
          !!shown?.scene.cards.length && (
            <CardGraph
              {...shown}
              {...{ selected, isStale }}
              label="The assets, by wave"
              layerName={waveName}
              opensOn={picture === "near" ? selected : drawn[0]?.id}
              actions={ACTIONS}
            />
          )
        }
      </Loaded>
      <div className="graph-foot">
        <p>
          {SUBJECTS[picture]} {undrawn > 0 && `${number(undrawn)} more are not drawn. `}
          {picture === "near" && (
            <button type="button" onClick={() => choose(null)}>
              Back to the whole
            </button>
          )}
        </p>
      </div>
    </div>
  );
}
