/** What has to change in an asset for a migration, each with its file and line. */
import type { Schemas } from "../api/client";
import { Few } from "./Few";
import { place, Prose } from "./words";

export function Failures({ failures }: { failures: Schemas["ShownFailure"][] }) {
  return (
    <Few all={failures} first={10} className="failures">
      {(failure) => (
        <>
          <p className="row">
            <span className="chip warn">{failure.code}</span>
            <span className="mono muted name">{place(failure)}</span>
          </p>
          <p>
            <Prose text={failure.message} />
          </p>
        </>
      )}
    </Few>
  );
}
