/** A query's rows. */
import { Fragment, type ReactNode, useState } from "react";

import type { Schemas } from "../api/client";
import { assetHref } from "../shell/address";
import { AssetLink } from "../ui/AssetName";
import { Pager } from "../ui/fields";
import { isNode, isObject, isPath, isRelationship, nameOf } from "./values";

const PAGE = 200;
const MOST_ITEMS = 50;

/** `names` are the texts that are known to be assets' names, which become links. */
export function Table({ columns, rows, names }: Schemas["Rows"] & { names: Set<string> }) {
  const [offset, setOffset] = useState(0);
  const aligned = columns.map((_, at) =>
    rows.some((row) => typeof row[at] === "number") ? "number" : "",
  );
  return (
    <>
      <div key={offset} className="results" tabIndex={0} role="group" aria-label="Results">
        <table className="table">
          <thead>
            <tr>
              {columns.map((name, at) => (
                <th key={at} className={aligned[at]}>
                  {name}
                </th>
              ))}
              <td className="filler" />
            </tr>
          </thead>
          <tbody>
            {rows.slice(offset, offset + PAGE).map((row, line) => (
              <tr key={line}>
                {row.map((value, at) => (
                  <td key={at} className={aligned[at]}>
                    <div>{shown(value, names)}</div>
                  </td>
                ))}
                <td className="filler" />
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager offset={offset} size={PAGE} total={rows.length} onChange={setOffset} />
    </>
  );
}

function joined(values: unknown[], names: Set<string>, between: string): ReactNode {
  const items = values.slice(0, MOST_ITEMS).map((one, at) => (
    <Fragment key={at}>
      {at > 0 && <span className="muted">{between}</span>}
      {shown(one, names)}
    </Fragment>
  ));
  return (
    <>
      {items}
      {values.length > MOST_ITEMS && (
        <span className="muted"> and {values.length - MOST_ITEMS} more</span>
      )}
    </>
  );
}

function shown(value: unknown, names: Set<string>): ReactNode {
  if (value === null) return <span className="muted">null</span>;
  if (typeof value === "string")
    return names.has(value) ? <a href={assetHref(value)}>{value}</a> : value;
  if (Array.isArray(value)) return <>[{joined(value, names, ", ")}]</>;
  if (isPath(value) && value.nodes.length > value.relationships.length)
    return joined(value.nodes, names, " → ");
  if (isPath(value)) return joined(value.relationships, names, " ");
  if (isNode(value) && value.label === "Asset") {
    return (
      <AssetLink asset={{ id: value.id, name: String(value.name), kind: String(value.kind) }} />
    );
  }
  if (!isObject(value)) return JSON.stringify(value);
  const fields = <span className="mono">{JSON.stringify(value, null, 1)}</span>;
  const summary = isNode(value)
    ? [value.label, nameOf(value)]
    : isRelationship(value) && [value.type];
  return summary ? (
    <details>
      <summary>{summary.join(" ")}</summary>
      {fields}
    </details>
  ) : (
    fields
  );
}
