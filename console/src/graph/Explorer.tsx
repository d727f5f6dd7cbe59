/** A scene with all that goes with it: controls, export, legend, a column's path and the inspector. */
import { Columns3 } from "lucide-react";
import { type ReactNode, type RefObject, useCallback, useEffect, useMemo, useRef } from "react";

import { EdgeInspector } from "../inspector/EdgeInspector";
import { Inspector } from "../inspector/Inspector";
import { Properties } from "../inspector/Properties";
import { keyOf } from "../layouts/geometry";
import { type Changes, setParams, useParams } from "../shell/address";
import { Button } from "../ui/Button";
import { splitName } from "../ui/kinds";
import { count } from "../ui/words";
import { CardGraph } from "./CardGraph";
import type { CardActions } from "./CardNode";
import { tally, useColouring, useDamageMarks } from "./colouring";
import { ColourControl, LayoutControl, useLayout } from "./controls";
import { type Drawing, svgOf } from "./drawing";
import { ExportMenu, type Scope } from "./ExportMenu";
import { Legend } from "./Legend";
import { choosing, NO_COLUMN, open, select, selectLink, useSelection } from "./selection";
import { TrailBanner } from "./TrailBanner";
import type { Card, Scene, Side } from "./types";

/** With more cards than this above one another, columns would make the picture too tall to take in. */
const TALLEST_WITH_COLUMNS = 4;
const DOUBLE_CLICK_MS = 220;

/** It goes by round 0 alone, so that unfolding never changes it. */
function useWithColumns(scene: Scene | undefined): [boolean, (isOn: boolean) => void] {
  const given = useParams().get("columns");
  const cards = scene?.cards.filter((card) => !card.round) ?? [];
  const depths = new Map<string, number>();
  for (const { id, anchor, side } of cards)
    depths.set(id, (depths.get(anchor ?? "") ?? 0) + (side ? (side === "up" ? -1 : 1) : 0));
  const layers = [...depths.values()];
  const tallest = Math.max(
    0,
    ...layers.map((layer) => layers.filter((one) => one === layer).length),
  );
  const isLow = scene?.focus
    ? tallest <= TALLEST_WITH_COLUMNS
    : cards.length <= 2 * TALLEST_WITH_COLUMNS;
  const isUsual = useLayout() === "layered" && isLow;
  return [
    given ? given === "on" : isUsual,
    (isOn) => setParams({ columns: isOn === isUsual ? null : isOn ? "on" : "off", at: null }),
  ];
}

/** The properties of what is drawn and is no asset or lineage: a node by its id, a link by its key. */
export type Others = Map<string, Record<string, unknown>>;

interface ControlsProps {
  scene: Scene | undefined;
  /** Of an exported file. */
  name: string;
  /** What can be exported beyond the cards that are drawn. */
  more?: Scope[];
  others?: Others;
  drawing: RefObject<Drawing | null>;
}

export function ExplorerControls({ scene, name, more = [], others, drawing }: ControlsProps) {
  const [withColumns, setWithColumns] = useWithColumns(scene);
  const colouring = useColouring();
  if (!scene?.cards.length) return null;
  const assets = scene.cards.map(({ id }) => id).filter((id) => !others?.has(id));
  const drawn: Scope = {
    title: `This picture: ${count(scene.cards.length, others?.size ? "node" : "asset")}`,
    about: `Every card, on the screen or off it.${others?.size ? " JSON and Mermaid hold only the assets." : ""}`,
    order: assets.length ? { assets } : undefined,
    draw: () => svgOf(drawing.current!, tally(colouring, scene.cards)),
  };
  return (
    <>
      <Button
        icon={Columns3}
        aria-pressed={withColumns}
        onClick={() => setWithColumns(!withColumns)}
      >
        Columns
      </Button>
      <LayoutControl />
      <ColourControl />
      <ExportMenu name={name} scopes={[...more, drawn]} />
    </>
  );
}

export interface Unfolding extends Pick<CardActions, "onUnfold" | "onFold"> {
  unfolded: (id: string) => Side[];
  /** Adds an asset to the picture, and selects it. */
  onShow: (id: string) => void;
  /** What else must change when another column is chosen. */
  beforeColumn: (id: string) => Changes;
}

interface Props {
  scene: Scene;
  label: string;
  isStale: boolean;
  drawing: RefObject<Drawing | null>;
  unfolding?: Unfolding;
  others?: Others;
  /** How much of the whole this is. */
  extent: ReactNode;
}

/** It is a row, of the picture and the inspector. */
export function Explorer({ scene, label, isStale, drawing, unfolding, others, extent }: Props) {
  const { focus, trail } = scene;
  const { asset, link } = useSelection(focus);
  const colouring = useColouring();
  const hueOf = useCallback((card: Card) => colouring.groupOf(card).hue, [colouring]);
  const waiting = useRef(0);
  const isClosed = !asset && !link;
  useEffect(() => () => clearTimeout(waiting.current), []);
  const actions = useMemo(
    () => ({
      ...unfolding,
      onSelect: (id: string | null) => {
        clearTimeout(waiting.current);
        // An inspector that opened at once could cover the card before the second of two clicks.
        if (isClosed) waiting.current = setTimeout(() => select(id, focus), DOUBLE_CLICK_MS);
        else select(id, focus);
      },
      onSelectLink: selectLink,
      onOpen: (id: string) => others?.has(id) || open(id),
      onColumn: (id: string, column: string) =>
        setParams({ ...unfolding?.beforeColumn(id), ...choosing(id, column, focus) }),
    }),
    [focus, unfolding, others, isClosed],
  );
  const other = others?.get(link ? keyOf(link) : (asset ?? ""));
  const close = () => select(null, focus);
  useEffect(() => {
    const onKey = ({ key, target }: KeyboardEvent) => {
      if (key !== "Escape" || (target as Element).matches("input, textarea, select")) return;
      if (new URLSearchParams(location.search).has("column")) setParams(NO_COLUMN);
      else close();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  const drawn = useMemo(
    () => new Map(scene.cards.map((card) => [card.id, splitName(card)[1]])),
    [scene],
  );
  return (
    <div className="stage-body">
      <div className="stage-main">
        <CardGraph
          {...{ scene, label, isStale, drawing, hueOf, actions }}
          layout={useLayout()}
          withColumns={useWithColumns(scene)[0]}
          marks={useDamageMarks()}
          selected={asset}
          selectedLink={link}
          unfolded={unfolding?.unfolded}
        >
          {(trail || !isStale) && <TrailBanner scene={scene} />}
        </CardGraph>
        <div className="graph-foot">
          <p role="status">{extent}</p>
          <Legend colouring={colouring} assets={scene.cards} />
        </div>
      </div>
      {other && <Properties properties={other} onClose={close} />}
      {link && !other && <EdgeInspector {...link} onClose={close} />}
      {asset && !other && (
        <Inspector
          id={asset}
          isFocus={asset === focus}
          picture={{
            trail,
            drawn,
            onColumn: actions.onColumn,
            onShow: unfolding?.onShow,
            onSelect: actions.onSelect,
          }}
          onClose={close}
        />
      )}
    </div>
  );
}
