/** Show the worker's last painting, moved to where the view now is, and ask for the next. */
import { overlap, type Point } from "../layouts/geometry";
import { assetAt, type Chart, type Label, type View } from "./chart";
import type { Look } from "./look";
import type { Order, Painting } from "./painting.worker";
import type { Frame } from "./sheet";

const MARGIN = 200;
// Names are chosen anew for each painting, so one that still serves is kept until the view rests.
const REST_MS = 90;
const MOST_STRETCH = 1.35;

interface Subject {
  chart: Chart;
  look: Look;
}

/** `onPainted` is told whether the painting is of the present chart, look and view. */
interface Listeners {
  onPainted: (isCurrent: boolean) => void;
  onFailed: () => void;
}

export class Easel {
  private readonly worker = new Worker(new URL("./painting.worker.ts", import.meta.url), {
    type: "module",
  });
  private subject?: Subject;
  private frame?: Frame;
  private asked?: Subject & { frame: Frame };
  private shown?: Subject & { frame: Frame; labels: Label[] };
  private isBusy = false;
  private rest?: number;

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly listeners: Listeners,
  ) {
    this.worker.onmessage = ({ data }: MessageEvent<Painting>) => this.hang(data);
    this.worker.onerror = listeners.onFailed;
  }

  close() {
    clearTimeout(this.rest);
    this.worker.terminate();
  }

  paint(chart: Chart, look: Look) {
    this.subject = { chart, look };
    this.listeners.onPainted(false);
    this.ask();
  }

  move(view: View, width: number, height: number) {
    this.frame = { view, width, height, margin: MARGIN, ratio: Math.min(2, devicePixelRatio) };
    this.listeners.onPainted(false);
    clearTimeout(this.rest);
    this.rest = window.setTimeout(() => {
      this.rest = undefined;
      this.ask();
    }, REST_MS);
    if (!this.place()) this.ask();
  }

  /** The asset whose name or mark is at a point of the screen. */
  assetAt(point: Point): number | undefined {
    if (!this.shown || !this.frame || this.shown.chart !== this.subject?.chart) return undefined;
    const { x, y, k } = this.drift(this.shown.frame, this.frame);
    const painted = { x: (point.x - x) / k, y: (point.y - y) / k, width: 0, height: 0 };
    const label = this.shown.labels.find((label) => overlap(label, painted));
    return label?.asset ?? assetAt(this.shown.chart, this.shown.frame.view, painted);
  }

  private ask() {
    const { subject, frame, asked } = this;
    if (this.isBusy || !subject || !frame) return;
    const chart = subject.chart === asked?.chart ? undefined : subject.chart;
    const look = subject.look === asked?.look ? undefined : subject.look;
    if (!chart && !look && frame === asked?.frame) return this.listeners.onPainted(true);
    [this.isBusy, this.asked] = [true, { ...subject, frame }];
    this.worker.postMessage({ chart, look, frame } satisfies Order);
  }

  private hang({ image, labels }: Painting) {
    const { canvas } = this;
    const { frame } = (this.shown = { ...this.asked!, labels });
    this.isBusy = false;
    if (canvas.width !== image.width || canvas.height !== image.height) {
      [canvas.width, canvas.height] = [image.width, image.height];
    }
    canvas.style.width = `${image.width / frame.ratio}px`;
    canvas.getContext("bitmaprenderer", { alpha: false })!.transferFromImageBitmap(image);
    if (!this.place() || this.rest === undefined || frame === this.frame) this.ask();
  }

  /** Gives whether the painting still serves: it covers the screen, and is not much stretched. */
  private place(): boolean {
    if (!this.shown || !this.frame) return false;
    const { frame } = this.shown;
    const { x, y, k } = this.drift(frame, this.frame);
    const [left, top] = [x - frame.margin * k, y - frame.margin * k];
    this.canvas.style.transform = `translate(${Math.round(left)}px, ${Math.round(top)}px) scale(${k})`;
    // The next one is asked for while half of the margin is left.
    const spare = (frame.margin / 2) * k;
    const covers = (start: number, side: "width" | "height") =>
      start <= spare && start + frame[side] * k + spare >= this.frame![side];
    return covers(x, "width") && covers(y, "height") && Math.max(k, 1 / k) < MOST_STRETCH;
  }

  /** From the screen as it was in one frame, to the screen as it is in another. */
  private drift({ view: then }: Frame, { view: now }: Frame): View {
    const k = now.k / then.k;
    return { x: now.x - then.x * k, y: now.y - then.y * k, k };
  }
}
