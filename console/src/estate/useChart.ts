/** Fetch the whole estate, and lay it out as the address says. */
import { useQuery } from "@tanstack/react-query";

import { answer, api, Problem } from "../api/client";
import type { LayoutName } from "../graph/controls";
import type { Order } from "./arranging.worker";
import type { Atlas, Chart } from "./chart";

export function useAtlas() {
  return useQuery({
    queryKey: ["graph", "estate"],
    queryFn: () => answer(api.GET("/api/console/estate")),
    // To compare it with the last one would hold the page up.
    structuralSharing: false,
  });
}

/** `version` tells one atlas from the next. Until that is laid out, it gives the one before. */
export function useChart(atlas: Atlas | undefined, version: number, layout: LayoutName) {
  return useQuery({
    queryKey: ["chart", layout, version],
    queryFn: async ({ signal }) => {
      const { names, widths, x, y, links, bends } = atlas!;
      const isLayered = layout === "layered";
      const places = isLayered
        ? { x, y, bends }
        : { ...(await arranged({ layout, widths, links }, signal)), bends: {} };
      const chart: Chart = { names, widths, links, isLayered, ...places };
      return { atlas: atlas!, chart };
    },
    enabled: !!atlas?.ids.length,
    placeholderData: (last, query) => (query?.queryKey[1] === layout ? last : undefined),
    staleTime: Infinity,
    gcTime: 60_000,
    structuralSharing: false,
  });
}

function arranged(order: Order, signal: AbortSignal) {
  const worker = new Worker(new URL("./arranging.worker.ts", import.meta.url), { type: "module" });
  return new Promise<Pick<Chart, "x" | "y">>((resolve, reject) => {
    worker.onmessage = ({ data }: MessageEvent<Pick<Chart, "x" | "y">>) => resolve(data);
    worker.onerror = signal.onabort = () =>
      reject(
        new Problem(
          "The estate could not be laid out.",
          "Choose another layout, or reload the page.",
        ),
      );
    worker.postMessage(order);
  }).finally(() => worker.terminate());
}
