/** A shortest path between two assets. */
import { useQuery } from "@tanstack/react-query";
import { ArrowLeftRight, Route, Unlink } from "lucide-react";
import { useRef } from "react";

import { answer, api, type Schemas } from "../api/client";
import { useInspection, useSubgraph } from "../api/graph";
import { go, href, useParams } from "../shell/address";
import { AssetPicker } from "../ui/AssetPicker";
import { Button } from "../ui/Button";
import { Stage } from "../ui/Page";
import { Empty, Failed, Loaded } from "../ui/states";
import { count } from "../ui/words";
import type { Drawing } from "./drawing";
import { Explorer, ExplorerControls } from "./Explorer";
import { useColumn } from "./selection";

const DIRECTIONS = {
  down: "downstream",
  up: "upstream: the data flows from the second asset to the first",
  mixed: "regardless of direction: no data flows from either asset to the other",
  none: "",
};

export default function PathPage() {
  const params = useParams();
  const [from, to] = [params.get("from"), params.get("to")];
  const way = useQuery({
    queryKey: ["graph", "path", from, to],
    queryFn: () =>
      answer(api.GET("/api/console/path", { params: { query: { from: from!, to: to! } } })),
    enabled: !!(from && to),
  });
  const ids = way.data?.assets.map(({ id }) => id);
  const scene = useSubgraph(ids?.length ? ids : undefined, useColumn());
  const drawing = useRef<Drawing>(null);
  const ask = (from: string | null, to: string | null) => go(href("/path", { from, to }));
  const found = ({ direction, assets }: Schemas["Way"]) =>
    direction === "none" ? (
      <Empty icon={Unlink} title="Nothing joins these two">
        No chain of edges leads from one to the other, in any direction.
      </Empty>
    ) : (
      <Loaded query={scene}>
        {(drawn) => (
          <Explorer
            scene={drawn}
            label="A shortest path"
            isStale={scene.isPlaceholderData}
            drawing={drawing}
            extent={`${count(assets.length - 1, "hop")} ${DIRECTIONS[direction]}.${drawn.is_full ? ` The first ${drawn.cards.length} assets are drawn.` : ""}`}
          />
        )}
      </Loaded>
    );
  const [start, end] = [useInspection(from), useInspection(to)];
  const error = start.error ?? end.error;
  return (
    <Stage
      title="Shortest path"
      about={
        <div className="row tight path-ends">
          <AssetPicker label="From" value={start.data?.name} onPick={({ id }) => ask(id, to)} />
          <Button
            look="quiet"
            icon={ArrowLeftRight}
            label="Swap the ends"
            onClick={() => ask(to, from)}
          />
          <AssetPicker label="To" value={end.data?.name} onPick={({ id }) => ask(from, id)} />
        </div>
      }
      actions={
        !!ids?.length && <ExplorerControls scene={scene.data} name="path" drawing={drawing} />
      }
    >
      {error ? (
        <Failed error={error} />
      ) : from && to ? (
        <Loaded query={way}>{found}</Loaded>
      ) : (
        <Empty icon={Route} title={from || to ? "Choose the other end" : "Choose two assets"}>
          Type part of a name above, to see how the data gets from one asset to another.
        </Empty>
      )}
    </Stage>
  );
}
