/** Which column is lit, how far its path goes, and what the lines mean. */
import { X } from "lucide-react";

import { setParams, useParams } from "../shell/address";
import { Button } from "../ui/Button";
import { splitName } from "../ui/kinds";
import { count, number } from "../ui/words";
import { NO_COLUMN } from "./selection";
import type { Scene, Trail } from "./types";

export function TrailBanner({ scene: { trail, cards } }: { scene: Scene }) {
  const asked = useParams().get("column");
  const card = cards.find(({ id }) => id === trail?.asset);
  if (!asked) return null;
  return (
    <div className="floating trail-banner">
      <div role="status">
        {trail && card ? (
          <Told trail={trail} table={splitName(card)[1]} />
        ) : (
          <span className="name">
            The column {asked} is not in this picture. It may have been renamed.
          </span>
        )}
      </div>
      <Button
        look="quiet"
        icon={X}
        label="Let go of this column"
        onClick={() => setParams(NO_COLUMN)}
      />
    </div>
  );
}

function Told({ trail, table }: { trail: Trail; table: string }) {
  const kinds = new Set(trail.hops.map(({ kind }) => kind));
  return (
    <>
      <span className="name">
        <span className="muted">{table}.</span>
        <b>{trail.column}</b>
      </span>
      <span className="muted">
        {trail.total
          ? `${count(trail.total, "other asset")} on its path`
          : "No other asset is on its path"}
        {trail.hidden > 0 && `, ${number(trail.hidden)} not drawn`}
      </span>
      {kinds.has("direct") && <span className="trail-key">value</span>}
      {kinds.has("indirect") && <span className="trail-key dashed thin">filter or join</span>}
      {kinds.has("table") && <span className="trail-key dashed">known by table</span>}
    </>
  );
}
