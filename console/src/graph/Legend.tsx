/** What the colours of a picture stand for. */
import { useMemo } from "react";

import { number } from "../ui/words";
import { type Colouring, tally } from "./colouring";
import type { Brief } from "./types";

export function Legend({
  colouring,
  assets,
}: {
  colouring: Colouring;
  assets: Omit<Brief, "name">[];
}) {
  const groups = useMemo(() => tally(colouring, assets), [colouring, assets]);
  return (
    <ul className="legend" aria-label={`Colour by ${colouring.by}`}>
      {groups.map(({ name, hue, count }) => (
        <li key={name}>
          <i style={{ background: `var(${hue})` }} />
          {name} <span className="muted">{number(count)}</span>
        </li>
      ))}
    </ul>
  );
}
