/** Where the graph is looked at from. It is in the address as `at`, once the user has moved it. */
import { useReactFlow, type Viewport } from "@xyflow/react";
import { type RefObject, useCallback, useEffect, useEffectEvent, useRef, useState } from "react";

import { boundsOf, type Box, centreOf } from "../layouts/geometry";
import { setParams, useParams } from "../shell/address";
import type { Steering } from "./controls";
import type { Picture } from "./usePicture";

export const ZOOM = {
  least: 0.03,
  outline: 0.28,
  waves: 0.42,
  far: 0.57,
  small: 0.6,
  legible: 0.68,
  easy: 0.85,
  most: 2,
};
/** Room for the buttons at a card's sides, and for what floats above and below. */
const MARGIN = { x: 40, y: 52 };

const written = ({ x, y, zoom }: Viewport) =>
  `${Math.round(x)}_${Math.round(y)}_${+zoom.toFixed(3)}`;

function read(text: string | null): Viewport | undefined {
  const [x = NaN, y = NaN, zoom = NaN] = (text ?? "").split("_").map(Number);
  return Number.isFinite(x + y) && zoom >= ZOOM.least && zoom <= ZOOM.most
    ? { x, y, zoom }
    : undefined;
}

/** All of `bounds`, unless that takes less than `leastZoom`; then as much as fits around `focus`. */
function framing(pane: DOMRect, bounds: Box, leastZoom: number, focus?: Box): Viewport {
  const fitting = Math.min(
    (pane.width - 2 * MARGIN.x) / bounds.width,
    (pane.height - 2 * MARGIN.y) / bounds.height,
  );
  // The focus with a card at each side, and the gaps between them, is about four cards wide.
  const near = focus ? Math.min(ZOOM.easy, pane.width / (4.2 * focus.width)) : 0;
  const zoom = fitting >= leastZoom ? Math.min(1, fitting) : Math.max(ZOOM.small, near);
  const offset = (axis: "x" | "y", side: "width" | "height") => {
    const start = MARGIN[axis] - bounds[axis] * zoom;
    const end = pane[side] - MARGIN[axis] - (bounds[axis] + bounds[side]) * zoom;
    if (end >= start) return (start + end) / 2;
    return focus
      ? Math.min(start, Math.max(end, pane[side] / 2 - centreOf(focus)[axis] * zoom))
      : start;
  };
  return (
    read(written({ x: offset("x", "width"), y: offset("y", "height"), zoom })) ?? {
      x: 0,
      y: 0,
      zoom: 1,
    }
  );
}

const duration = () => (matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 260);

interface Wishes {
  selected?: string | null;
  opensOn?: string;
  /** Until the user moves it, it is framed again whenever its room changes. */
  refits: boolean;
}

export function useCamera(
  paneRef: RefObject<HTMLElement | null>,
  picture: Picture,
  { selected, opensOn, refits }: Wishes,
) {
  const { getViewport, setViewport, zoomIn, zoomOut } = useReactFlow();
  const at = useParams().get("at");
  const [isStarted, setStarted] = useState(false);
  const [path] = useState(location.pathname);
  const opening = useRef("");

  /** Where a box is on the screen. */
  const project = useCallback(
    (box: Box): Box => {
      const { x, y, zoom } = getViewport();
      return {
        x: box.x * zoom + x,
        y: box.y * zoom + y,
        width: box.width * zoom,
        height: box.height * zoom,
      };
    },
    [getViewport],
  );

  const isInSight = useCallback(
    (box: Box) => {
      const { width, height } = paneRef.current!.getBoundingClientRect();
      const { x, y } = centreOf(project({ ...box, height: Math.min(box.height, 60) }));
      return x > 0 && x < width && y > 0 && y < height;
    },
    [paneRef, project],
  );

  /** Pan as little as shows `wanted`, unless they are in sight already. */
  function reveal(wanted: Box[]) {
    if (wanted.every(isInSight)) return;
    const { x, y, zoom } = getViewport();
    const { width, height } = paneRef.current!.getBoundingClientRect();
    const all = project(boundsOf(wanted));
    const shift = (start: number, size: number, room: number, margin: number) => {
      const [least, most] = [margin - start, room - margin - start - size];
      return Math.max(Math.min(least, most), Math.min(Math.max(least, most), 0));
    };
    const [dx, dy] = [
      shift(all.x, all.width, width, MARGIN.x),
      shift(all.y, all.height, height, MARGIN.y),
    ];
    void setViewport(
      { x: x + dx, y: y + dy, zoom },
      { duration: duration(), interpolate: "linear" },
    );
  }

  const look = useEffectEvent(() => {
    const { first, boxes, scene, layout } = picture;
    // The corner of a picture that fans out is empty, so it opens where it starts.
    const focus =
      boxes.get(scene.focus ?? selected ?? opensOn ?? "") ??
      [...first.boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y)[0];
    const opened = framing(
      paneRef.current!.getBoundingClientRect(),
      boundsOf(first.boxes.values()),
      // The other layouts are chosen for their shape, which takes all of the picture.
      layout !== "layered"
        ? ZOOM.least
        : scene.focus
          ? ZOOM.legible
          : refits
            ? ZOOM.waves
            : ZOOM.outline,
      focus,
    );
    const wanted = read(at) ?? opened;
    opening.current = written(opened);
    if (written(wanted) !== written(getViewport())) void setViewport(wanted);
  });
  useEffect(() => {
    if (isStarted) look();
  }, [isStarted, picture.first, at]);

  useEffect(() => {
    if (!isStarted || !refits) return;
    const watcher = new ResizeObserver(() => look());
    watcher.observe(paneRef.current!);
    return () => watcher.disconnect();
  }, [isStarted, refits, paneRef]);

  // Cards that were added out of sight are offered. To go to them unasked would be a jump.
  const [unseen, setUnseen] = useState<Box[]>([]);
  const before = useRef(picture);
  useEffect(() => {
    const { first, boxes } = before.current;
    before.current = picture;
    const added = [...picture.boxes].filter(([id]) => first === picture.first && !boxes.has(id));
    const frame = requestAnimationFrame(() =>
      setUnseen(added.map(([, box]) => box).filter((box) => !isInSight(box))),
    );
    return () => cancelAnimationFrame(frame);
  }, [picture, isInSight]);

  const showSelected = useEffectEvent(() => {
    const box = picture.boxes.get(selected ?? "");
    if (isStarted && box) reveal([box]);
  });
  const isSelectedDrawn = picture.boxes.has(selected ?? "");
  useEffect(() => showSelected(), [selected, isSelectedDrawn]);

  const steering: Steering = {
    zoom: (isIn) => void (isIn ? zoomIn : zoomOut)(),
    pan: (dx, dy) => {
      const { x, y, zoom } = getViewport();
      void setViewport({ x: x + dx, y: y + dy, zoom });
    },
    fit: () => {
      const all = framing(
        paneRef.current!.getBoundingClientRect(),
        boundsOf(picture.boxes.values()),
        ZOOM.least,
      );
      void setViewport(all, { duration: duration(), interpolate: "linear" });
    },
  };
  return {
    isStarted,
    steering,
    reveal,
    unseen,
    onInit: useCallback(() => setStarted(true), []),
    onMoveEnd: useCallback(
      (_: unknown, viewport: Viewport) => {
        const now = written(viewport);
        setUnseen((boxes) => (boxes.length ? [] : boxes));
        // A move can end after its page has been left.
        if (location.pathname === path)
          setParams({ at: now === opening.current ? null : now }, { replace: true });
      },
      [path],
    ),
  };
}
