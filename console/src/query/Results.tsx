/** A query's answer, as a table or as a graph of the assets in it. */
import { Download, Rows3, Table2, Waypoints } from "lucide-react";
import { useMemo, useRef } from "react";

import type { Schemas } from "../api/client";
import { useSubgraph } from "../api/graph";
import type { Drawing } from "../graph/drawing";
import { Explorer, ExplorerControls } from "../graph/Explorer";
import { useColumn } from "../graph/selection";
import { useChoice } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { Button } from "../ui/Button";
import { download } from "../ui/download";
import { Segmented } from "../ui/fields";
import { Empty, Loaded, Notice } from "../ui/states";
import { count, Prose } from "../ui/words";
import { contentsOf, withOthers } from "./contents";
import { Table } from "./Table";

export function Results({ result }: { result: Schemas["Rows"] }) {
  const { columns, rows, truncated, warnings } = result;
  const { assets, hasNodes, others } = useMemo(() => contentsOf(rows), [rows]);
  const [as, showAs] = useChoice("as", hasNodes ? ["graph", "table"] : ["table", "graph"]);
  const scene = useSubgraph(assets, useColumn());
  const drawn = useMemo(() => scene.data && withOthers(scene.data, others), [scene.data, others]);
  const names = useMemo(() => {
    const unknown = new Set(scene.data?.unknown ?? assets);
    return new Set(assets.filter((name) => !unknown.has(name)));
  }, [assets, scene.data]);
  const drawing = useRef<Drawing>(null);
  useViewState("query", () => ({ columns, rows, truncated }));
  const save = () =>
    download(
      "rows.json",
      new Blob([JSON.stringify({ columns, rows, truncated })], { type: "application/json" }),
    );
  const whole = {
    title: `All ${count(names.size, "asset")}`,
    about: "With those that are not drawn.",
    order: { assets: [...names] },
  };
  return (
    <>
      <div className="stage-bar">
        <Segmented
          label="Show the results as"
          value={as}
          onChange={showAs}
          options={[
            [
              "table",
              <>
                <Table2 aria-hidden /> Table
              </>,
            ],
            [
              "graph",
              <>
                <Waypoints aria-hidden /> Graph
              </>,
            ],
          ]}
        />
        <span className="muted" role="status">
          {truncated
            ? `The first ${count(rows.length, "row")}; there are more`
            : count(rows.length, "row")}
        </span>
        <div className="row stage-actions">
          {as === "graph" ? (
            <ExplorerControls
              scene={drawn}
              others={others}
              name="results"
              more={scene.data?.is_full ? [whole] : []}
              drawing={drawing}
            />
          ) : (
            <Button icon={Download} onClick={save}>
              JSON
            </Button>
          )}
        </div>
      </div>
      {warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          <Prose text={warning} />
        </Notice>
      ))}
      {!rows.length ? (
        <Empty icon={Rows3} title="No rows">
          Nothing matches. Names are compared whole, and with their case.
        </Empty>
      ) : as === "table" ? (
        <Table {...result} names={names} />
      ) : (
        <Loaded query={scene}>
          {() =>
            drawn?.cards.length ? (
              <Explorer
                scene={drawn}
                others={others}
                label="The assets in the results"
                isStale={scene.isPlaceholderData}
                drawing={drawing}
                extent={`${drawn.is_full ? "The first " : ""}${count(drawn.cards.length, "node")} in the results, with all the lineage among them.`}
              />
            ) : (
              <Empty icon={Waypoints} title="These rows hold no nodes">
                To draw a graph, return nodes, relationships, paths or the names of assets.
              </Empty>
            )
          }
        </Loaded>
      )}
    </>
  );
}
