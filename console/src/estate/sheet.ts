/** What one painting of the estate works from. */
import type { Box, Point } from "../layouts/geometry";
import { type Chart, HEIGHT, markAt, spotOf, type View } from "./chart";
import type { Look } from "./look";

/** `margin` is painted beyond each side of the screen, so that there is something to pan to. */
export interface Frame {
  view: View;
  width: number;
  height: number;
  margin: number;
  /** Device pixels for each of CSS's. */
  ratio: number;
}

export type Pen = OffscreenCanvasRenderingContext2D;

export const FAMILY = '"Inter Variable", system-ui, sans-serif';

export class Sheet {
  readonly mark;
  readonly spots: Point[];
  /** The assets that may touch the frame. */
  readonly visible: number[];
  readonly degrees: Uint32Array;
  private readonly lit?: Set<number>;

  constructor(
    readonly chart: Chart,
    readonly look: Look,
    readonly frame: Frame,
  ) {
    const { lineage } = look;
    this.mark = markAt(chart, frame.view.k);
    this.spots = chart.names.map((_, asset) => spotOf(chart, frame.view, asset));
    this.degrees = new Uint32Array(chart.names.length);
    for (const end of chart.links) this.degrees[end]!++;
    this.visible = [...chart.names.keys()].filter((asset) => this.touches(this.boxOf(asset)));
    this.lit = lineage && new Set([lineage.asset, ...lineage.up, ...lineage.down]);
  }

  isDim(asset: number): boolean {
    return !!this.lit && !this.lit.has(asset);
  }

  /** The room that an asset's mark takes on the screen. A dot grows with its links. */
  boxOf(asset: number): Box {
    const [{ x, y }, { k }] = [this.spots[asset]!, this.frame.view];
    let [width, height] = [this.chart.widths[asset]! * k, HEIGHT * k];
    if (this.mark === "dot") {
      const usual = Math.max(2.2, Math.min(9, (this.chart.isLayered ? 26 : 64) * k));
      width = height = usual + Math.min(6, Math.sqrt(Math.max(0, this.degrees[asset]! - 4)) / 2);
    }
    return { x: x - width / 2, y: y - height / 2, width, height };
  }

  touches({ x, y, width, height }: Box, margin = this.frame.margin): boolean {
    const { frame } = this;
    return (
      x + width >= -margin &&
      x <= frame.width + margin &&
      y + height >= -margin &&
      y <= frame.height + margin
    );
  }

  toneOf(status: string): string {
    return status === "damaged" ? this.look.ink.bad : this.look.ink.warn;
  }
}
