/** What is chosen in a picture of the graph. All of it is in the address. */
import { useMemo } from "react";

import { assetHref, type Changes, go, setParams, useParams } from "../shell/address";
import type { Link } from "./types";

/** As `select`, it closes an inspector that would show the focus. */
export const NOTHING = "none";

export function useSelection(focus: string | null = null) {
  const params = useParams();
  const [source, target] = params.getAll("edge");
  const link = useMemo(() => (source && target ? { source, target } : null), [source, target]);
  const asset = params.get("select") ?? focus;
  return { asset: link || asset === NOTHING ? null : asset, link };
}

/** The column whose path is lit. It is one of the focus, unless the address says of what. */
export function useColumn(focus: string | null = null) {
  const params = useParams();
  const [asset, column] = [params.get("of") ?? focus, params.get("column")];
  return useMemo(() => (asset && column ? { asset, column } : null), [asset, column]);
}

export function select(id: string | null, focus: string | null = null) {
  setParams({ select: id === focus ? null : (id ?? NOTHING), edge: null });
}

export function selectLink({ source, target }: Pick<Link, "source" | "target">) {
  setParams({ edge: [source, target], select: null });
}

export function open(id: string) {
  go(assetHref(id));
}

/** The changes that choose a column, or let go of it if it is the chosen one. */
export function choosing(id: string, column: string, focus: string | null = null): Changes {
  const params = new URLSearchParams(location.search);
  const isChosen = (params.get("of") ?? focus) === id && params.get("column") === column;
  return isChosen ? NO_COLUMN : { column, of: id === focus ? null : id };
}

export const NO_COLUMN: Changes = { column: null, of: null };
