/** A scene as cards and wires, to pan, zoom and choose from. */
import "@xyflow/react/base.css";
import "./graph.css";
import "./cards.css";

import {
  Background,
  MiniMap,
  type Node,
  ReactFlow,
  ReactFlowProvider,
  ViewportPortal,
} from "@xyflow/react";
import { Crosshair } from "lucide-react";
import {
  type ReactNode,
  type Ref,
  useCallback,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
} from "react";

import { boundsOf } from "../layouts/geometry";
import { useViewState } from "../shell/viewState";
import { Button } from "../ui/Button";
import { Failed, Loading } from "../ui/states";
import { count } from "../ui/words";
import { type CardActions, type CardData, CardNode } from "./CardNode";
import { steer, ZoomControls } from "./controls";
import type { Drawing } from "./drawing";
import { type ColumnSearch, lightingOf, rowsOf } from "./lighting";
import type { Card, Link, Mark, Scene, Side } from "./types";
import { useCamera, ZOOM } from "./useCamera";
import { type Arranging, type Picture, usePicture } from "./usePicture";
import { WireLayer } from "./WireLayer";
import { wiresOf } from "./wires";

/** Maps, functions and `actions` should keep their identity, or every card is drawn again. */
interface Props extends Arranging {
  scene: Scene;
  label: string;
  /** The card to start at, if the picture does not fit and has no focus. */
  opensOn?: string;
  /** The heading above each of `layers`. Neighbours with one heading share it. */
  layerName?: (layer: number) => string;
  /** The name of a token, such as `--hue-2`. */
  hueOf?: (card: Card) => string;
  marks?: Map<string, Mark>;
  selected?: string | null;
  selectedLink?: Pick<Link, "source" | "target"> | null;
  unfolded?: (id: string) => Side[];
  actions?: CardActions & { onSelectLink?: (link: Link) => void };
  /** Another scene is on its way. */
  isStale?: boolean;
  drawing?: Ref<Drawing>;
  /** What floats above the picture. */
  children?: ReactNode;
}

const NODE_TYPES = { card: CardNode };
const NO_ACTIONS: NonNullable<Props["actions"]> = {};

export function CardGraph(props: Props) {
  const { picture, isFresh, error, refetch } = usePicture(props.scene, props);
  if (error) return <Failed error={error} retry={refetch} />;
  if (!picture) return <Loading label="Drawing" />;
  return (
    <ReactFlowProvider>
      <Flow {...props} picture={picture} isStale={props.isStale || !isFresh} />
    </ReactFlowProvider>
  );
}

function Flow(props: Props & { picture: Picture }) {
  const { picture, label, hueOf, marks, selected, unfolded, actions = NO_ACTIONS } = props;
  const { scene, boxes, shapes } = picture;
  const pane = useRef<HTMLDivElement>(null);
  const camera = useCamera(pane, picture, {
    selected,
    opensOn: props.opensOn,
    refits: !!props.layers,
  });
  const lighting = useMemo(
    () => (scene.trail ? lightingOf(scene.trail) : undefined),
    [scene.trail],
  );
  const [searches, onFind] = useSearches(scene.trail);

  const { nodes, wires } = useMemo(() => {
    const isDim = (id: string) => (lighting ? !lighting.cards.has(id) : !!marks?.get(id)?.isDim);
    const nodes = scene.cards.map((card): Node<CardData> => {
      const { id } = card;
      const [shape, lights, search] = [shapes.get(id)!, lighting?.cards.get(id), searches.get(id)];
      const { width, height, ...position } = boxes.get(id)!;
      const data = {
        ...{ card, shape, lights, search, actions, onFind },
        rows: rowsOf(card, shape, lights, search),
        hue: hueOf?.(card) ?? "--hue-none",
        mark: marks?.get(id),
        isFocus: id === scene.focus,
        isSelected: id === selected,
        isDim: isDim(id),
        unfolded: unfolded?.(id) ?? [],
      };
      return { id, type: "card", position, width, height, data, style: { pointerEvents: "all" } };
    });
    const rows = new Map(nodes.map(({ id, data }) => [id, data.rows]));
    return { nodes, wires: wiresOf(picture, rows, lighting, isDim) };
  }, [
    picture,
    scene,
    boxes,
    shapes,
    lighting,
    searches,
    onFind,
    hueOf,
    marks,
    selected,
    unfolded,
    actions,
  ]);

  const describe = useCallback(
    ({ source, target, via }: Link) => {
      const name = (id: string) => scene.cards.find((card) => card.id === id)?.name;
      return `${name(source)} → ${name(target)}${via ? `, by ${via}` : ""}`;
    },
    [scene],
  );
  useImperativeHandle(
    props.drawing,
    () => ({ boxes, wires, cards: nodes.map(({ data }) => data) }),
    [boxes, wires, nodes],
  );
  useViewState("graph", () => ({
    cards: nodes.map(({ id, data: { card, lights } }) => ({
      ...{ id, name: card.name, ...boxes.get(id) },
      folded: { up: card.more_up, down: card.more_down },
      lit: lights ? [...lights.keys()] : null,
    })),
    links: scene.links,
  }));

  return (
    <div
      ref={pane}
      className="card-graph"
      data-ready={camera.isStarted && !props.isStale}
      onKeyDown={(event) => steer(event, camera.steering)}
      onFocus={({ target }) => {
        const box = boxes.get(target.closest<HTMLElement>(".react-flow__node")?.dataset.id ?? "");
        if (box && target.matches(":focus-visible")) camera.reveal([box]);
      }}
    >
      <ReactFlow
        aria-label={label}
        tabIndex={0}
        nodes={nodes}
        nodeTypes={NODE_TYPES}
        minZoom={ZOOM.least}
        maxZoom={ZOOM.most}
        nodesDraggable={false}
        nodesConnectable={false}
        nodesFocusable={false}
        elementsSelectable={false}
        zoomOnDoubleClick={false}
        disableKeyboardA11y
        deleteKeyCode={null}
        selectionKeyCode={null}
        panActivationKeyCode={null}
        paneDragThreshold={4}
        onInit={camera.onInit}
        onMoveEnd={camera.onMoveEnd}
      >
        <Background gap={22} size={1.2} />
        <WireLayer
          wires={wires}
          selected={selected}
          selectedLink={props.selectedLink}
          describe={describe}
          onSelect={actions.onSelectLink}
        />
        {props.layers && props.layerName && (
          <Headings picture={picture} layers={props.layers} name={props.layerName} />
        )}
        <MiniMap<Node<CardData>>
          width={148}
          height={92}
          pannable
          zoomable
          ariaLabel="Minimap"
          nodeBorderRadius={14}
          nodeColor={({ data }) => `var(${data.isDim ? "--line-strong" : data.hue})`}
        />
      </ReactFlow>
      <ZoomControls steering={camera.steering} />
      {camera.unseen.length > 0 && (
        <div className="floating unseen-cards" role="status">
          {count(camera.unseen.length, "new card is", "new cards are")} out of sight.
          <Button look="quiet" icon={Crosshair} onClick={() => camera.reveal(camera.unseen)}>
            Show
          </Button>
        </div>
      )}
      {props.children}
    </div>
  );
}

/** Choosing a column clears the other cards' finders, which could hide its path. */
function useSearches(trail: Scene["trail"]) {
  const [searches, setSearches] = useState(new Map<string, ColumnSearch>());
  const chosen = JSON.stringify([trail?.asset, trail?.column]);
  const [last, setLast] = useState(chosen);
  if (chosen !== last) {
    const text = searches.get(trail?.asset ?? "")?.text ?? "";
    const isInSight = trail?.column.toLowerCase().includes(text.trim().toLowerCase());
    setLast(chosen);
    if (trail) setSearches(new Map(isInSight ? [[trail.asset, { text }]] : []));
  }
  const onFind = useCallback(
    (id: string, search: ColumnSearch) => setSearches((all) => new Map(all).set(id, search)),
    [],
  );
  return [searches, onFind] as const;
}

function Headings({
  picture: { boxes },
  layers,
  name,
}: {
  picture: Picture;
  layers: Map<string, number>;
  name: (layer: number) => string;
}) {
  const all = boundsOf(boxes.values());
  return (
    <ViewportPortal>
      {[...new Set([...layers.values()].map(name))].map((heading) => {
        const { x, width } = boundsOf(
          [...boxes]
            .filter(([id]) => layers.has(id) && name(layers.get(id)!) === heading)
            .map(([, box]) => box),
        );
        const style = { left: x - 14, top: all.y - 40, width: width + 28, height: all.height + 54 };
        return (
          width > 0 && (
            <div key={heading} className="layer" style={style}>
              {heading}
            </div>
          )
        );
      })}
    </ViewportPortal>
  );
}
