/** Which columns go into which, with the expression and the line that say so. */
import { ArrowLeft } from "lucide-react";
import { useState } from "react";

import { Highlighted } from "../ui/Code";
import { FilterField, Pager } from "../ui/fields";
import { place } from "../ui/words";

interface Flow {
  /** Where several tables are concerned, the name of this one. */
  table?: string;
  source_column: string | null;
  target_column: string | null;
  kind: string;
  expression: string;
  file: string | null;
  line: number | null;
}

const PAGE = 40;

export function Flows({ flows }: { flows: Flow[] }) {
  const [text, setText] = useState("");
  const [offset, setOffset] = useState(0);
  // Several columns in one expression are one entry. Values come before filters and joins.
  const entries = new Map<string, Flow & { sources: Set<string> }>();
  for (const flow of flows.toSorted((a, b) => a.kind.localeCompare(b.kind))) {
    const key = JSON.stringify([flow.target_column, flow.kind, flow.expression]);
    const entry = entries.get(key) ?? { ...flow, sources: new Set() };
    entries.set(key, entry);
    entry.sources.add([flow.table, flow.source_column ?? "*"].filter(Boolean).join("."));
  }
  const matching = [...entries].filter(([, { target_column, sources }]) =>
    [target_column, ...sources].some((name) =>
      name?.toLowerCase().includes(text.trim().toLowerCase()),
    ),
  );
  return (
    <>
      {entries.size > 10 && (
        <FilterField
          label="Find a column"
          value={text}
          onChange={(value) => {
            setText(value);
            setOffset(0);
          }}
        />
      )}
      <ul className="flows">
        {matching.slice(offset, offset + PAGE).map(([key, flow]) => (
          <li key={key}>
            <p className="name">
              <b>{flow.target_column ?? (flow.kind === "table" ? "any column" : "its rows")}</b>{" "}
              <ArrowLeft role="img" aria-label="from" /> {[...flow.sources].join(", ")}{" "}
              {flow.kind !== "direct" && (
                <span className="chip">{flow.kind === "table" ? "by table" : "indirect"}</span>
              )}
            </p>
            {flow.expression && flow.expression !== flow.source_column && (
              <p className="mono said">
                <Highlighted language="sql" text={flow.expression} />
              </p>
            )}
            {flow.file && <p className="mono muted name">{place(flow)}</p>}
          </li>
        ))}
      </ul>
      {!matching.length && <p className="muted">No column matches.</p>}
      <Pager offset={offset} size={PAGE} total={matching.length} onChange={setOffset} />
    </>
  );
}
