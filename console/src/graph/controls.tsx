/** The controls that every picture of the graph has. */
import "./graph.css";

import { Maximize, Minus, Plus } from "lucide-react";
import type { KeyboardEvent } from "react";

import { setParams, useChoice } from "../shell/address";
import { Button } from "../ui/Button";
import { Select } from "../ui/fields";
import { capital } from "../ui/words";
import { useColourChoice } from "./colouring";

export const LAYOUTS = ["layered", "force", "radial"] as const;
export type LayoutName = (typeof LAYOUTS)[number];

export function useLayout(): LayoutName {
  return useChoice("layout", LAYOUTS)[0];
}

export function LayoutControl() {
  return (
    <Select
      label="Layout"
      value={useLayout()}
      options={LAYOUTS.map((name) => [name, capital(name)] as const)}
      onChange={(name) => setParams({ layout: name === LAYOUTS[0] ? null : name, at: null })}
    />
  );
}

export function ColourControl() {
  const [by, choose, all] = useColourChoice();
  return (
    <Select
      label="Colour"
      value={by}
      options={all.map((name) => [name, capital(name)] as const)}
      onChange={choose}
    />
  );
}

export interface Steering {
  zoom: (isIn: boolean) => void;
  /** Moves the picture by so many pixels. */
  pan: (dx: number, dy: number) => void;
  fit: () => void;
}

export function ZoomControls({ steering }: { steering: Steering }) {
  return (
    <div className="floating zoom-controls" role="group" aria-label="Zoom">
      <Button look="quiet" icon={Plus} label="Zoom in" onClick={() => steering.zoom(true)} />
      <Button look="quiet" icon={Minus} label="Zoom out" onClick={() => steering.zoom(false)} />
      <Button look="quiet" icon={Maximize} label="Fit to the screen" onClick={steering.fit} />
    </div>
  );
}

const STEP = 80;

/** For `onKeyDown` of a picture: arrows pan, + and - zoom, and 0 fits. */
export function steer(event: KeyboardEvent, { zoom, pan, fit }: Steering) {
  const act = {
    ArrowLeft: () => pan(STEP, 0),
    ArrowRight: () => pan(-STEP, 0),
    ArrowUp: () => pan(0, STEP),
    ArrowDown: () => pan(0, -STEP),
    "+": () => zoom(true),
    "=": () => zoom(true),
    "-": () => zoom(false),
    "0": fit,
  }[event.key];
  const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
  if (!act || isTaken || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  act();
}
