/** An asset's columns, to search and to follow. */
import { Columns3 } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "../api/client";
import { assetHref, go } from "../shell/address";
import { FilterField, Pager } from "../ui/fields";
import { Empty } from "../ui/states";
import { Section } from "./Frame";
import type { Beside } from "./Inspector";

const PAGE = 200;

export function Schema({ asset, picture }: { asset: Schemas["Inspection"]; picture?: Beside }) {
  const [text, setText] = useState("");
  const [offset, setOffset] = useState(0);
  if (!asset.columns.length) {
    return (
      <Empty icon={Columns3} title="No columns are known">
        Columns come from SQL, from the warehouse, or from an event's schema.
      </Empty>
    );
  }
  const wanted = text.trim().toLowerCase();
  const matching = asset.columns.filter(({ name, type }) =>
    `${name} ${type ?? ""}`.toLowerCase().includes(wanted),
  );
  const trail = picture?.trail;
  const follow = (column: string) =>
    picture?.drawn.has(asset.id)
      ? picture.onColumn(asset.id, column)
      : go(assetHref(asset.id, { column }));
  return (
    <Section>
      <FilterField
        label="Find a column or a type"
        value={text}
        onChange={(value) => {
          setText(value);
          setOffset(0);
        }}
      />
      <ul className="choices">
        {matching.slice(offset, offset + PAGE).map(({ name, type }) => (
          <li key={name}>
            <button
              type="button"
              aria-pressed={trail?.asset === asset.id && trail.column === name}
              onClick={() => follow(name)}
            >
              <span className="name">{name}</span>
              {trail?.columns[asset.id]?.includes(name) && (
                <span className="chip">on the path</span>
              )}
              <span className="type mono muted">{type?.toLowerCase()}</span>
            </button>
          </li>
        ))}
      </ul>
      {!matching.length && <p className="muted">No column matches.</p>}
      <Pager offset={offset} size={PAGE} total={matching.length} onChange={setOffset} />
      {asset.partial && <p className="muted">It may have more columns than these.</p>}
    </Section>
  );
}
