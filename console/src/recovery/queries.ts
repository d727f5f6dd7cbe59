/** Plans and runs, as the server has them. */
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";

import { useWhoami } from "../access/role";
import { answer, api, cache, type Schemas } from "../api/client";
import { CONDITION } from "../api/work";
import { go, href } from "../shell/address";

export type Plan = Schemas["Plan"] | Schemas["CampaignPlan"];
export type Run = Schemas["Run"] | Schemas["DrillRun"] | Schemas["CampaignRun"];
export type Step = Schemas["Step"];
export type StepResult = Schemas["RunStep"];
export type Context = Schemas["PlanContext"];

export function planHref({ plan, kind }: { plan: string; kind: string }): string {
  return kind === "fuzz" ? href("/fuzz", { plan }) : `/plans/${plan}`;
}

export function runHref({ run, kind }: { run: string; kind: string }): string {
  return kind === "fuzz" ? href("/fuzz", { run }) : `/runs/${run}`;
}

export function usePlan(plan: string) {
  return useQuery({
    queryKey: ["work", "plan", plan],
    queryFn: async () => {
      const params = { path: { plan } };
      const [saved, context] = await Promise.all([
        answer(api.GET("/api/v1/plans/{plan}", { params })),
        answer(api.GET("/api/console/plans/{plan}", { params })),
      ]);
      return { plan: saved, context };
    },
    // Others approve it from elsewhere.
    refetchInterval: ({ state: { data } }) =>
      data?.context.review.needs.length && data.context.run?.status !== "succeeded"
        ? 5000 + data.plan.steps.length
        : false,
  });
}

/** Why the plan would be refused, if it would. To find out is to scan, which a viewer may not. */
export function useStaleness(plan: string, isWanted: boolean): string | undefined {
  const enabled = (useWhoami()?.may.includes("operator") ?? false) && isWanted;
  const { data } = useQuery({
    queryKey: ["work", "freshness", plan],
    queryFn: () =>
      answer(api.POST("/api/console/plans/{plan}/freshness", { params: { path: { plan } } })),
    enabled,
    gcTime: 0,
  });
  return (enabled && data?.stale) || undefined;
}

/** What a run, or the like, may have changed is asked for again. */
export function refreshWork() {
  for (const queryKey of [["work"], CONDITION]) void cache.invalidateQueries({ queryKey });
}

export function useRun(run: string) {
  const query = useQuery({
    queryKey: ["run", run],
    queryFn: (): Promise<Run> =>
      answer(api.GET("/api/v1/runs/{run}", { params: { path: { run } } })),
    // An unfinished run can be resumed from elsewhere. A long one is slow to tell.
    refetchInterval: ({ state: { data } }) =>
      data &&
      data.status !== "succeeded" &&
      (data.status === "running" ? 400 : 5000) + data.steps.length,
  });
  const status = query.data?.status;
  const last = useRef(status);
  useEffect(() => {
    if (last.current && last.current !== status) refreshWork();
    last.current = status;
  }, [status]);
  return query;
}

/** Start or resume a plan's run, and go to it. */
export function useStart(plan: string) {
  const params = { path: { plan } };
  return useMutation({
    mutationFn: async ({ approve, done }: { approve?: boolean; done?: string[] }): Promise<Run> => {
      if (approve)
        await answer(api.POST("/api/v1/plans/{plan}/approve", { params, body: { afresh: true } }));
      return answer(api.POST("/api/v1/plans/{plan}/run", { params, body: { done } }));
    },
    onSuccess: (run, { approve }) => {
      cache.setQueryData(["run", run.run], run);
      // The address may have only the start of its id.
      void cache.invalidateQueries({ queryKey: ["run"] });
      if (approve) go(runHref(run));
    },
    onSettled: refreshWork,
  });
}

/** Give the user's approval, with no run, or take it back. */
export function useVote(plan: string) {
  const params = { path: { plan } };
  return useMutation({
    mutationFn: async (vote: Schemas["ApproveOrder"] | "withdraw") => {
      if (vote === "withdraw")
        await answer(api.POST("/api/v1/plans/{plan}/withdraw", { params, body: {} }));
      else await answer(api.POST("/api/v1/plans/{plan}/approve", { params, body: vote }));
    },
    onSettled: () => cache.invalidateQueries({ queryKey: ["work", "plan"] }),
  });
}

export function useActivity(offset: number, limit: number, kind?: "fuzz") {
  return useQuery({
    queryKey: ["work", "activity", kind, offset, limit],
    queryFn: () =>
      answer(api.GET("/api/console/activity", { params: { query: { kind, offset, limit } } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      state.data?.runs.some((run) => run.status === "running") ? 2000 : 5000,
  });
}
