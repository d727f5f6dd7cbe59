/** The ways in which a neighbourhood has been unfolded, in order, as the address has them. */
import type { Schemas } from "../api/client";

export type Move = Schemas["MoveOrder"];

/** `up:ID`, `down:ID`, `asset:ID` or `column:NAME:ID`. */
export function written({ kind, asset, column }: Move): string {
  return kind === "column"
    ? `column:${encodeURIComponent(column ?? "")}:${asset}`
    : `${kind}:${asset}`;
}

/** What cannot be read is passed over, so that a mangled link still opens. */
export function read(texts: string[]): Move[] {
  return texts.flatMap((text): Move[] => {
    const [, kind, column, asset] = /^(?:(up|down|asset)|column:([^:]+)):(.+)$/s.exec(text) ?? [];
    if (!asset) return [];
    if (!column) return [{ kind: kind as Move["kind"], asset }];
    return [{ kind: "column", asset, column: new URLSearchParams(`c=${column}`).get("c") }];
  });
}
