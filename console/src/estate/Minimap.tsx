/** The whole estate in small, with a frame round what is in sight. Dragging moves the view. */
import { type PointerEvent, type Ref, useEffect, useImperativeHandle, useRef } from "react";

import { type Box, centreOf, type Point } from "../layouts/geometry";
import { boxOf, type Chart, type View } from "./chart";
import type { Look } from "./look";

const [WIDTH, HEIGHT, PADDING] = [148, 92, 6];
// Its pixels for each of CSS's. More than a screen has, so that many small marks blend.
const FINE = 2;

export type ShowView = (view: View, width: number, height: number) => void;

interface Props {
  chart: Chart;
  extent: Box;
  look: Look;
  /** The view changes with every frame, which is too often to render. */
  ref: Ref<ShowView>;
  onCentre: (point: Point) => void;
}

export function Minimap({ chart, extent, look, ref, onCentre }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const k = Math.min((WIDTH - 2 * PADDING) / extent.width, (HEIGHT - 2 * PADDING) / extent.height);
  const [x, y] = [WIDTH / 2 - centreOf(extent).x * k, HEIGHT / 2 - centreOf(extent).y * k];

  useEffect(() => {
    const pen = canvas.current!.getContext("2d")!;
    pen.reset();
    pen.setTransform(k * FINE, 0, 0, k * FINE, x * FINE, y * FINE);
    const paint = (assets: Iterable<number>, least: number) => {
      for (const asset of assets) {
        const box = boxOf(chart, asset);
        pen.fillStyle = look.hues[look.hueOf[asset]!]!;
        pen.fillRect(box.x, box.y, Math.max(box.width, least / k), Math.max(box.height, least / k));
      }
    };
    const { lineage } = look;
    pen.globalAlpha = lineage ? 0.2 : 0.85;
    paint(chart.names.keys(), 0.3);
    pen.globalAlpha = 1;
    if (lineage) paint([lineage.asset, ...lineage.up, ...lineage.down], 0.8);
  }, [chart, look, x, y, k]);

  useImperativeHandle(
    ref,
    (): ShowView => (view, width, height) => {
      const span = (start: number, size: number, offset: number, most: number) => {
        const at = (screen: number) => Math.max(0, Math.min(most, (screen / view.k) * k + offset));
        return [`${at(-start)}px`, `${at(size - start) - at(-start)}px`] as const;
      };
      const { style } = frame.current!;
      [style.left, style.width] = span(view.x, width, x, WIDTH);
      [style.top, style.height] = span(view.y, height, y, HEIGHT);
    },
    [x, y, k],
  );

  const drag = ({ buttons, nativeEvent: { offsetX, offsetY } }: PointerEvent) => {
    if (buttons === 1) onCentre({ x: (offsetX - x) / k, y: (offsetY - y) / k });
  };
  return (
    <div className="floating estate-minimap" role="img" aria-label="Minimap">
      <canvas
        ref={canvas}
        width={WIDTH * FINE}
        height={HEIGHT * FINE}
        onPointerDown={(event) => {
          event.currentTarget.setPointerCapture(event.pointerId);
          drag(event);
        }}
        onPointerMove={(event) =>
          event.currentTarget.hasPointerCapture(event.pointerId) && drag(event)
        }
      />
      <div ref={frame} />
    </div>
  );
}
