/** The view as JSON, which is the same for the same address, workspace and fonts. */
import { useEffect } from "react";

const parts = new Map<string, () => unknown>();

/** Add a part to the view's state. It should hold nothing that depends on the time or the screen. */
export function useViewState(name: string, describe: () => unknown) {
  useEffect(() => {
    parts.set(name, describe);
    return () => void parts.delete(name);
  });
}

export function viewState(): string {
  const params = new URLSearchParams(location.search);
  const state = {
    format: 1,
    path: location.pathname,
    params: Object.fromEntries([...params.keys()].map((name) => [name, params.getAll(name)])),
    ...Object.fromEntries([...parts].map(([name, describe]) => [name, describe()])),
  };
  return `${JSON.stringify(state, sorted, 2)}\n`;
}

function sorted(_: string, value: unknown): unknown {
  if (value === null || typeof value !== "object" || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

Object.assign(window, { lineal: { state: viewState } });
