/** The questions about damage and runs that more than one view asks. */
import { useQuery } from "@tanstack/react-query";

import { answer, api } from "./client";

export const CONDITION = ["graph", "condition"];

/** A look keeps writers out of a DuckDB file for a moment, so only what `isAbout` damage looks again. */
export function useCondition({ isAbout = false } = {}) {
  return useQuery({
    queryKey: CONDITION,
    queryFn: () => answer(api.GET("/api/console/condition")),
    staleTime: isAbout ? 10_000 : Infinity,
  });
}
