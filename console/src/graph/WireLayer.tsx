/** Draw the wires beneath the cards. */
import { ViewportPortal } from "@xyflow/react";
import { memo } from "react";

import { keyOf } from "../layouts/geometry";
import type { Link } from "./types";
import { HEAD, type Wire } from "./wires";

interface Props {
  wires: Wire[];
  selected?: string | null;
  selectedLink?: Pick<Link, "source" | "target"> | null;
  describe: (link: Link) => string;
  onSelect?: (link: Link) => void;
}

/** For the pointer only. By keyboard, an edge is reached from the inspector of either end. */
export const WireLayer = memo(function WireLayer({
  wires,
  selected,
  selectedLink,
  describe,
  onSelect,
}: Props) {
  return (
    <ViewportPortal>
      <svg className="wires" aria-hidden>
        <defs>
          {["link", "dim", "lit", "near"].map((look) => (
            <marker
              key={look}
              id={`head-${look}`}
              className={look}
              markerWidth={HEAD + 1}
              markerHeight={8}
              refX={1}
              refY={4}
              markerUnits="userSpaceOnUse"
              overflow="visible"
              orient="auto"
            >
              <path d={`M0 0.5L${HEAD + 1} 4L0 7.5z`} />
            </marker>
          ))}
        </defs>
        {wires.map(({ link, path, look, isDashed }) => {
          const isSelected = !!selectedLink && keyOf(link) === keyOf(selectedLink);
          const isNear = look === "link" && (link.source === selected || link.target === selected);
          return (
            <g
              key={keyOf(link) + path}
              className={`wire ${look}${isNear ? " near" : ""}${isSelected ? " selected" : ""}${onSelect ? " active" : ""}`}
              onClick={(event) => {
                event.stopPropagation();
                onSelect?.(link);
              }}
            >
              <title>{describe(link)}</title>
              <path className="reach" d={path} />
              <path className="line" d={path} strokeDasharray={isDashed ? "4 4" : undefined} />
            </g>
          );
        })}
      </svg>
    </ViewportPortal>
  );
});
