/** The estate's picture, to pan, zoom and choose from. */
import "./estate.css";

import {
  type MouseEvent,
  type Ref,
  useEffect,
  useImperativeHandle,
  useMemo,
  useRef,
  useState,
} from "react";

import { Problem } from "../api/client";
import { steer, type Steering, ZoomControls } from "../graph/controls";
import type { Brief } from "../graph/types";
import type { Point } from "../layouts/geometry";
import { setParams, useParams } from "../shell/address";
import { AssetName } from "../ui/AssetName";
import { Failed, Loading } from "../ui/states";
import { Camera } from "./Camera";
import { boxOf, type Chart, extentOf } from "./chart";
import { Easel } from "./Easel";
import type { Look } from "./look";
import { Minimap, type ShowView } from "./Minimap";

/** Brings some assets into the view. */
export type ZoomTo = (assets: number[]) => void;

interface Props {
  chart: Chart;
  look: Look;
  assets: Brief[];
  ref: Ref<ZoomTo>;
  onSelect: (id: string | null) => void;
  onOpen: (id: string) => void;
}

const UNPAINTED = new Problem(
  "The estate could not be painted.",
  "Reload the page. It needs a browser that has OffscreenCanvas.",
);

export function EstateCanvas({ chart, look, assets, ref, onSelect, onOpen }: Props) {
  const whole = useRef<HTMLDivElement>(null);
  const pane = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const showView = useRef<ShowView>(null);
  const tools = useRef<{ easel: Easel; camera: Camera }>(null);
  const clicked = useRef<string>(null);
  const [state, setState] = useState<"blank" | "painted" | "failed">("blank");
  const [hover, setHover] = useState<Point & { asset: Brief; isLeft: boolean }>();
  const at = useParams().get("at");
  const extent = useMemo(() => extentOf(chart), [chart]);
  const selected = look.lineage?.asset;

  useEffect(() => {
    const [{ dataset }, path] = [whole.current!, location.pathname];
    const easel = new Easel(canvas.current!, {
      onPainted: (isCurrent) => {
        dataset.ready = String(isCurrent);
        if (isCurrent) setState("painted");
      },
      onFailed: () => setState("failed"),
    });
    const camera = new Camera(pane.current!, {
      onMove: (...view) => {
        easel.move(...view);
        showView.current?.(...view);
        setHover(undefined);
      },
      // A move can end after its page has been left.
      onRest: (at) => location.pathname === path && setParams({ at }, { replace: true }),
    });
    tools.current = { easel, camera };
    return () => {
      easel.close();
      camera.close();
    };
  }, []);
  useEffect(() => {
    tools.current!.camera.follow(
      extent,
      at,
      selected === undefined ? undefined : boxOf(chart, selected),
    );
  }, [chart, extent, at, selected]);
  useEffect(() => tools.current!.easel.paint(chart, look), [chart, look]);
  useImperativeHandle(
    ref,
    (): ZoomTo => (some) =>
      setParams({ at: tools.current!.camera.addressOf(extentOf(chart, some)) }),
    [chart],
  );

  const steering: Steering = {
    zoom: (isIn) => tools.current!.camera.zoom(isIn),
    pan: (dx, dy) => tools.current!.camera.pan(dx, dy),
    fit: () => tools.current!.camera.fit(),
  };
  const pointedAt = ({ nativeEvent: { offsetX: x, offsetY: y } }: MouseEvent) => {
    const asset = assets[tools.current!.easel.assetAt({ x, y }) ?? -1];
    return asset && { asset, x, y, isLeft: x > pane.current!.clientWidth / 2 };
  };
  return (
    <div ref={whole} className="estate" onKeyDown={(event) => steer(event, steering)}>
      <canvas ref={canvas} className="estate-painting" aria-hidden />
      <div
        ref={pane}
        className={`estate-pane${hover ? " pointing" : ""}`}
        role="application"
        aria-label="The whole estate. Arrow keys pan, plus and minus zoom, and 0 fits. Choose an asset with Find."
        tabIndex={0}
        onPointerMove={(event) => setHover(event.buttons ? undefined : pointedAt(event))}
        onPointerLeave={() => setHover(undefined)}
        onClick={(event) => {
          // The first click of two opens the inspector, which may move the picture.
          if (event.detail < 2) onSelect((clicked.current = pointedAt(event)?.asset.id ?? null));
          else if (clicked.current) onOpen(clicked.current);
        }}
      />
      {state === "blank" && <Loading label="Drawing" />}
      {state === "failed" && <Failed error={UNPAINTED} />}
      {hover && (
        <div
          className={`floating estate-tip${hover.isLeft ? " left" : ""}`}
          role="tooltip"
          style={{ left: hover.x, top: hover.y }}
        >
          <AssetName asset={hover.asset} withKind />
        </div>
      )}
      <ZoomControls steering={steering} />
      <Minimap
        {...{ chart, extent, look }}
        ref={showView}
        onCentre={(point) => tools.current!.camera.centre(point)}
      />
    </div>
  );
}
