/** The questions about the graph that more than one view asks. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "./client";

export function useOverview() {
  return useQuery({
    queryKey: ["graph", "overview"],
    queryFn: () => answer(api.GET("/api/console/overview")),
  });
}

export function useMatches(q: string) {
  return useQuery({
    queryKey: ["graph", "search", q],
    queryFn: ({ signal }) =>
      answer(api.GET("/api/console/search", { params: { query: { q } }, signal })),
    enabled: q !== "",
    placeholderData: q ? keepPreviousData : undefined,
  });
}

export function useInspection(asset: string | null) {
  return useQuery({
    queryKey: ["graph", "asset", asset],
    queryFn: () => answer(api.GET("/api/console/asset", { params: { query: { asset: asset! } } })),
    enabled: asset !== null,
  });
}

/** Cards for some assets, by id or exact name, with the path of `column` among them. */
export function useSubgraph(
  assets: string[] | undefined,
  column: Schemas["SubgraphOrder"]["column"] = null,
) {
  return useQuery({
    queryKey: ["graph", "subgraph", assets, column],
    queryFn: () => answer(api.POST("/api/console/subgraph", { body: { assets: assets!, column } })),
    enabled: assets !== undefined,
    placeholderData: keepPreviousData,
  });
}
