/** Where the estate is looked at from, by mouse, keyboard and address. */
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";

import type { Steering } from "../graph/controls";
import { type Box, centreOf, type Point } from "../layouts/geometry";
import type { View } from "./chart";

const MOST_ZOOM = 2;
const MARGIN = { x: 40, y: 56 };
const GLIDE_MS = 220;
// Browsers refuse a page that changes its address too often, as a held key would.
const WRITE_MS = 150;

/** As `at` in the address: the point in the middle and the zoom, whatever the window's size. */
export function written({ x, y }: Point, k: number): string {
  return `${Math.round(x)}_${Math.round(y)}_${+k.toPrecision(3)}`;
}

interface Listeners {
  onMove: (view: View, width: number, height: number) => void;
  /** The user has moved it. Null stands for the whole estate. */
  onRest: (at: string | null) => void;
}

export class Camera implements Steering {
  private readonly behaviour = zoom<HTMLElement, unknown>().clickDistance(4);
  private readonly sizes = new ResizeObserver(() => this.resized());
  private view: View = zoomIdentity;
  private extent?: Box;
  private subject?: Box;
  private at: string | null = null;
  private isLed = false;
  private size = "";
  private gliding = 0;
  private writing?: number;

  constructor(
    private readonly pane: HTMLElement,
    private readonly listeners: Listeners,
  ) {
    this.behaviour.on("zoom", ({ transform }: D3ZoomEvent<HTMLElement, unknown>) => {
      this.view = transform;
      listeners.onMove(transform, pane.clientWidth, pane.clientHeight);
      if (!this.isLed) this.moved();
    });
    select(pane).call(this.behaviour).on("dblclick.zoom", null);
    this.sizes.observe(pane);
  }

  close() {
    this.sizes.disconnect();
    select(this.pane).on(".zoom", null);
    this.behaviour.on("zoom", null);
    cancelAnimationFrame(this.gliding);
    clearTimeout(this.writing);
  }

  /** Look as the address says. `subject` is kept in sight when the pane changes its size. */
  follow(extent: Box, at: string | null, subject?: Box) {
    const [isFirst, isNew] = [!this.extent, extent !== this.extent];
    this.subject = subject;
    if (!isNew && at === this.at) return;
    [this.extent, this.at] = [extent, at];
    clearTimeout(this.writing);
    this.size = `${this.pane.clientWidth} ${this.pane.clientHeight}`;
    const whole = this.framing(extent);
    this.behaviour.scaleExtent([whole.k / 2, MOST_ZOOM]);
    const [x = NaN, y = NaN, k = NaN] = (at ?? "").split("_").map(Number);
    const isValid = Number.isFinite(x + y) && k > 0 && k <= MOST_ZOOM;
    this.glide(isValid ? this.centredOn({ x, y }, k) : whole, isFirst ? 0 : GLIDE_MS);
  }

  /** The address at which a part of the chart fills the pane. */
  addressOf(part: Box): string {
    return written(centreOf(part), this.framing(part).k);
  }

  centre(point: Point) {
    this.behaviour.translateTo(select(this.pane), point.x, point.y);
  }

  zoom = (isIn: boolean) => this.behaviour.scaleBy(select(this.pane), isIn ? 1.5 : 1 / 1.5);

  pan = (dx: number, dy: number) =>
    this.behaviour.translateBy(select(this.pane), dx / this.view.k, dy / this.view.k);

  fit = () => {
    clearTimeout(this.writing);
    if (this.extent) this.glide(this.framing(this.extent), GLIDE_MS);
    this.listeners.onRest((this.at = null));
  };

  private moved() {
    cancelAnimationFrame(this.gliding);
    clearTimeout(this.writing);
    this.writing = window.setTimeout(() => {
      const { x, y, k } = this.view;
      const middle = {
        x: (this.pane.clientWidth / 2 - x) / k,
        y: (this.pane.clientHeight / 2 - y) / k,
      };
      this.listeners.onRest((this.at = written(middle, k)));
    }, WRITE_MS);
  }

  /** The whole estate stays whole. Any other view stays still, unless that hides the subject. */
  private resized() {
    const { clientWidth: width, clientHeight: height } = this.pane;
    if (!this.extent || !width || this.size === `${width} ${height}`) return;
    this.size = `${width} ${height}`;
    const { x, y, k } = this.view;
    const right = this.subject ? (this.subject.x + this.subject.width) * k + x : 0;
    const hidden = right < innerWidth ? Math.max(0, right + MARGIN.x - width) : 0;
    this.glide(this.at ? { x: x - hidden, y, k } : this.framing(this.extent), GLIDE_MS);
  }

  private framing(box: Box): View {
    const across = Math.max(1, this.pane.clientWidth - 2 * MARGIN.x) / box.width;
    const down = Math.max(1, this.pane.clientHeight - 2 * MARGIN.y) / box.height;
    return this.centredOn(centreOf(box), Math.min(1.1, across, down));
  }

  private centredOn({ x, y }: Point, k: number): View {
    return { x: this.pane.clientWidth / 2 - x * k, y: this.pane.clientHeight / 2 - y * k, k };
  }

  private glide(to: View, ms: number) {
    const [from, start] = [this.view, performance.now()];
    const isStill = !ms || matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const time = isStill ? 1 : Math.min(1, (performance.now() - start) / ms);
      const part = (key: keyof View) => to[key] + (from[key] - to[key]) * (1 - time) ** 3;
      this.isLed = true;
      this.behaviour.transform(
        select(this.pane),
        zoomIdentity.translate(part("x"), part("y")).scale(part("k")),
      );
      this.isLed = false;
      if (time < 1) this.gliding = requestAnimationFrame(step);
    };
    cancelAnimationFrame(this.gliding);
    step();
  }
}
