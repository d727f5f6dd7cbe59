/** What the colours of a picture stand for. */
import { useMemo } from "react";

import { number } from "../ui/words";
import { type Coloured, type Colouring, tally } from "./colouring";

export function Legend({ colouring, assets }: { colouring: Colouring; assets: Coloured[] }) {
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
