/** A list that shows only its start, until it is asked for more. */
import { type ReactNode, useState } from "react";

import { number } from "./words";

export function Few<T>({
  all,
  first,
  className,
  children,
}: {
  all: readonly T[];
  first: number;
  className: string;
  children: (one: T) => ReactNode;
}) {
  const [most, setMost] = useState(first);
  return (
    <ul className={className}>
      {all.slice(0, most).map((one, at) => (
        <li key={at}>{children(one)}</li>
      ))}
      {all.length > most && (
        <li>
          <button type="button" className="text-button" onClick={() => setMost(most + 200)}>
            +{number(all.length - most)} more
          </button>
        </li>
      )}
    </ul>
  );
}
