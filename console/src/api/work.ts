/** The questions about damage and runs that more than one view asks. */
import { useQuery } from "@tanstack/react-query";

import { answer, api } from "./client";

export const CONDITION = ["graph", "condition"];

export function useCondition() {
  return useQuery({
    queryKey: CONDITION,
    queryFn: () => answer(api.GET("/api/console/condition")),
    staleTime: 10_000,
  });
}
