/** On the graph, what a fault was predicted to change against what it did. */
import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";

import { answer, api } from "../api/client";
import { useSubgraph } from "../api/graph";
import { CardGraph } from "../graph/CardGraph";
import type { Card, Mark, Scene } from "../graph/types";
import { hueOfStatus } from "../recovery/Waves";
import { assetHref, go } from "../shell/address";
import { Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, some } from "../ui/words";
import type { Result } from "./faults";

const MOST_CARDS = 150;
const ACTIONS = { onOpen: (id: string) => go(assetHref(id)) };

interface Group {
  status: string;
  label: string;
  meaning: string;
  names: string[];
}

/** Each name is in the first group that it fits. */
function groupsOf(fault: Result): Group[] {
  const isCrash = fault.verdict === "crashed";
  const taken = new Set<string>();
  const groups: [string, string, string, string[]][] = [
    ["damaged", "fault", "where it was made", [fault.asset]],
    ["failed", "crashed", "failed to build", isCrash ? fault.caught_by : []],
    ["failed", "unpredicted", "changed, though lineage says it cannot", fault.unpredicted],
    ["skipped", "reordered", "varies with the order of rows", fault.reordered],
    ["affected", "changed", "predicted and observed", fault.observed],
    ["warned", "reached", "reads what changed", fault.exposures],
    ["blocked", "not covered", "could not be run or compared", fault.not_covered],
    [
      "pending",
      isCrash ? "predicted" : "unchanged",
      "predicted, and not observed",
      fault.predicted,
    ],
  ];
  return groups
    .map(([status, label, meaning, names]) => ({
      status,
      label,
      meaning,
      names: names.filter((name) => !taken.has(name) && taken.add(name)),
    }))
    .filter(({ names }) => names.length);
}

/** Less the ephemeral models that are not on a way from one of the other cards to another. */
function withoutStrays(scene: Scene): Scene {
  const ids = new Set(scene.cards.map(({ id }) => id));
  for (;;) {
    const links = scene.links.filter(({ source, target }) => ids.has(source) && ids.has(target));
    const [sources, targets] = [
      new Set(links.map(({ source }) => source)),
      new Set(links.map(({ target }) => target)),
    ];
    const strays = scene.cards.filter(
      ({ id, kind }) =>
        kind === "ephemeral" && !(sources.has(id) && targets.has(id)) && ids.delete(id),
    );
    if (!strays.length)
      return { ...scene, cards: scene.cards.filter(({ id }) => ids.has(id)), links };
  }
}

export function Reach({ fault }: { fault: Result }) {
  const groups = useMemo(() => groupsOf(fault), [fault]);
  const names = groups.flatMap((group) => group.names);
  // An ephemeral model has no rows to compare, but without it the picture would fall apart.
  const impact = useQuery({
    queryKey: ["graph", "impact", fault.asset],
    queryFn: () => answer(api.GET("/api/v1/impact", { params: { query: { asset: fault.asset } } })),
  });
  const between =
    impact.data?.assets.filter(({ kind }) => kind === "ephemeral").map(({ id }) => id) ?? [];
  const subgraph = useSubgraph(
    impact.isPending ? undefined : [...names.slice(0, MOST_CARDS), ...between],
  );
  const scene = useMemo(() => subgraph.data && withoutStrays(subgraph.data), [subgraph.data]);
  const marks = useMemo(() => {
    const cards = subgraph.data?.cards ?? [];
    return new Map<string, Mark>(
      cards.map(({ id, name }) => [id, groups.find(({ names }) => names.includes(name)) ?? {}]),
    );
  }, [subgraph.data, groups]);
  const hueOf = useMemo(
    () =>
      ({ id }: Card) =>
        hueOfStatus(marks.get(id)?.status ?? ""),
    [marks],
  );
  const gone = subgraph.data?.unknown ?? [];
  return (
    <>
      <Loaded query={subgraph} label="Drawing">
        {() =>
          scene && (
            <CardGraph
              scene={scene}
              label="Predicted against observed"
              marks={marks}
              hueOf={hueOf}
              actions={ACTIONS}
              isStale={subgraph.isPlaceholderData}
            />
          )
        }
      </Loaded>
      <div className="graph-foot">
        <ul className="legend" aria-label="Legend">
          {groups.map(({ status, label, meaning }) => (
            <li key={label}>
              <Status value={status} label={label} /> <span className="muted">{meaning}</span>
            </li>
          ))}
        </ul>
        {names.length > MOST_CARDS && (
          <p>{count(names.length - MOST_CARDS, "more asset")} folded.</p>
        )}
        {gone.length > 0 && <p>Not in the graph: {some(gone)}.</p>}
      </div>
    </>
  );
}
