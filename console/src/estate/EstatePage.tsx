/** Every asset at once, on a canvas. */
import { Waypoints } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";

import { useColouring, useDamageMarks } from "../graph/colouring";
import { ColourControl, LayoutControl, useLayout } from "../graph/controls";
import { ExportMenu, type Scope } from "../graph/ExportMenu";
import { Legend } from "../graph/Legend";
import { open, useSelection } from "../graph/selection";
import type { Brief } from "../graph/types";
import { Inspector } from "../inspector/Inspector";
import { setParams } from "../shell/address";
import { useTheme } from "../shell/theme";
import { useViewState } from "../shell/viewState";
import { AssetPicker } from "../ui/AssetPicker";
import { Stage } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { count, number } from "../ui/words";
import { written } from "./Camera";
import type { Atlas, Chart } from "./chart";
import { EstateCanvas, type ZoomTo } from "./EstateCanvas";
import { type Lineage, lineageOf } from "./lineage";
import { lookOf } from "./look";
import { useAtlas, useChart } from "./useChart";

// With no more assets than this, any of them can be seen without zooming in.
const FEW = 40;

const select = (id: string | null) => setParams({ select: id });

export default function EstatePage() {
  const query = useAtlas();
  const layout = useLayout();
  const chart = useChart(query.data, query.dataUpdatedAt, layout);
  const { asset } = useSelection();
  const size = query.data?.ids.length;

  useEffect(() => {
    const onKey = ({ key, target }: KeyboardEvent) => {
      if (key === "Escape" && !(target as Element).matches("input, textarea, select")) select(null);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  const find = ({ id }: Brief) => {
    const { ids = [] } = chart.data?.atlas ?? {};
    const [x, y] = [chart.data?.chart.x[ids.indexOf(id)], chart.data?.chart.y[ids.indexOf(id)]];
    const isFar = x !== undefined && y !== undefined && ids.length > FEW;
    setParams({ select: id, at: isFar ? written({ x, y }, 0.9) : null });
  };
  const scopes: Scope[] = [
    {
      title: "The whole estate",
      about: "Every asset, in layers.",
      order: { assets: [], lineage: false },
    },
    ...(asset
      ? [
          {
            title: "The lineage that is lit",
            about: "All that is upstream and downstream of the chosen asset.",
            order: { assets: [asset], lineage: true },
          },
        ]
      : []),
  ];
  return (
    <Stage
      title="Estate"
      actions={
        !!size && (
          <>
            <AssetPicker label="Find an asset" onPick={find} />
            <LayoutControl />
            <ColourControl />
            <ExportMenu name="estate" scopes={scopes} />
          </>
        )
      }
      side={!!size && asset && <Inspector id={asset} onClose={() => select(null)} />}
    >
      <Loaded query={query} label="Laying out the estate">
        {() =>
          size ? (
            <Loaded query={chart} label={`Laying out ${count(size, "asset")}`}>
              {(laid) => <Estate key={layout} {...laid} selected={asset} />}
            </Loaded>
          ) : (
            <Empty icon={Waypoints} title="There is nothing to draw yet">
              Run <code>lineal scan</code> in your project, or send this server OpenLineage events.
            </Empty>
          )
        }
      </Loaded>
    </Stage>
  );
}

function Estate({
  atlas,
  chart,
  selected,
}: {
  atlas: Atlas;
  chart: Chart;
  selected: string | null;
}) {
  const [colouring, marks, theme] = [useColouring(), useDamageMarks(), useTheme()];
  const zoomTo = useRef<ZoomTo>(null);
  const assets = useMemo(
    () =>
      atlas.ids.map((id, at): Brief => ({
        id,
        name: atlas.names[at]!,
        namespace: "",
        ...atlas.traits[atlas.trait_of[at]!]!,
      })),
    [atlas],
  );
  const lineage = useMemo(() => {
    const asset = atlas.ids.indexOf(selected ?? "");
    return asset < 0 ? undefined : lineageOf(atlas, asset);
  }, [atlas, selected]);
  const unlit = useMemo(
    () => ({ theme, ...lookOf(assets, colouring, marks) }),
    [assets, colouring, marks, theme],
  );
  const look = useMemo(() => ({ ...unlit, lineage }), [unlit, lineage]);
  useViewState("estate", () => {
    const ids = (some: number[]) => some.map((at) => atlas.ids[at]!).sort();
    return {
      assets: assets.map(({ id, name }, at) => ({ id, name, x: chart.x[at], y: chart.y[at] })),
      links: atlas.links.length / 2,
      lit: lineage ? { up: ids(lineage.up), down: ids(lineage.down) } : null,
    };
  });
  return (
    <>
      <EstateCanvas {...{ chart, look, assets }} ref={zoomTo} onSelect={select} onOpen={open} />
      <div className="graph-foot">
        <p role="status">
          <Extent
            {...{ atlas, lineage }}
            isSelected={!!selected}
            zoomTo={(some) => zoomTo.current?.(some)}
          />
        </p>
        <Legend colouring={colouring} assets={assets} />
      </div>
    </>
  );
}

interface ExtentProps {
  atlas: Atlas;
  lineage?: Lineage;
  isSelected: boolean;
  zoomTo: ZoomTo;
}

function Extent({ atlas, lineage, isSelected, zoomTo }: ExtentProps) {
  if (lineage) {
    const { asset, up, down } = lineage;
    return (
      <>
        {number(up.length)} upstream and {number(down.length)} downstream.{" "}
        <button type="button" onClick={() => zoomTo([asset, ...up, ...down])}>
          Zoom to them
        </button>
      </>
    );
  }
  if (isSelected)
    return "That is not drawn here: it has left the graph, or is code that only carries data.";
  const drawn = `${count(atlas.ids.length, "asset")} and ${count(atlas.links.length / 2, "link")}`;
  const carriers = count(atlas.carriers, "file or job", "files and jobs");
  return atlas.carriers
    ? `${drawn}; not drawn: ${carriers} that only ${atlas.carriers === 1 ? "carries" : "carry"} data.`
    : `${drawn}.`;
}
