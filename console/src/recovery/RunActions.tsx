/** What can be done to a run: stop it, resume it, undo it, and open its evidence. */
import { useMutation } from "@tanstack/react-query";
import { Check, FileCheck2, Play, RotateCw, Square, Undo2 } from "lucide-react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache } from "../api/client";
import { go, setParams } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { Button, LinkButton } from "../ui/Button";
import { Meter } from "../ui/Meter";
import { Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { number } from "../ui/words";
import { Stale } from "./Approval";
import { Evidence } from "./Evidence";
import { planHref, type Run, usePlan, useStaleness, useStart } from "./queries";
import { Refusal } from "./remarks";
import { hasSetAside, isDone } from "./steps";
import { shownStatus } from "./wording";

/** `again` is where a new plan like this run's is made. */
export function useRunActions(run: Run, again: string) {
  const params = { path: { run: run.run } };
  const isUnfinished = run.status === "failed" || run.status === "waiting";
  const stale = useStaleness(run.plan, isUnfinished);
  const resume = useStart(run.plan);
  const stop = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/runs/{run}/stop", { params })),
    onSettled: () => cache.invalidateQueries({ queryKey: ["run"] }),
  });
  const undo = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/runs/{run}/undo", { params })),
    onSuccess: (made) => "kind" in made && go(planHref(made)),
  });
  useViewState("run", () => ({ id: run.run, plan: run.plan, kind: run.kind, status: run.status }));
  const done = run.steps.filter(isDone).length;
  const canUndo = run.status !== "running" && run.kind !== "drill" && hasSetAside(run);
  const error =
    run.status === "running" ? stop.error : (undo.error ?? (stale ? null : resume.error));
  const hasNothingToUndo = undo.data && !("kind" in undo.data);
  return {
    status: (
      <>
        <span role="status" aria-label="The run's status">
          <Status value={shownStatus(run)} />
        </span>
        {run.status !== "succeeded" && run.kind !== "fuzz" && (
          <span className="row muted">
            <Meter label="Steps done" value={done} total={run.steps.length} />
            {number(done)} of {number(run.steps.length)}
          </span>
        )}
      </>
    ),
    actions: (
      <>
        {canUndo && (
          <RoleButton
            needs="operator"
            icon={Undo2}
            isBusy={undo.isPending}
            onClick={() => undo.mutate()}
          >
            Undo…
          </RoleButton>
        )}
        {run.status !== "running" && (
          <Button icon={FileCheck2} onClick={() => setParams({ evidence: "last" })}>
            Evidence
          </Button>
        )}
        {run.status === "running" && (
          <RoleButton
            needs="operator"
            icon={Square}
            isBusy={stop.isPending}
            onClick={() => stop.mutate()}
          >
            Stop
          </RoleButton>
        )}
        {isUnfinished && (
          <LinkButton look={stale ? "primary" : "plain"} icon={RotateCw} href={again}>
            Make a new plan
          </LinkButton>
        )}
        {isUnfinished && !stale && <Resume run={run} resume={resume} />}
        <Evidence run={run.run} />
      </>
    ),
    notice: (stale || error || hasNothingToUndo) && (
      <>
        {stale && <Stale why={stale} />}
        <Refusal error={error} />
        {hasNothingToUndo && <Notice>Nothing that this run set aside is left to put back.</Notice>}
      </>
    ),
  };
}

/** A plan's run is the one under its newest approval, so an abandoned one must not offer this. */
function useIsCurrent({ plan, run }: Run): boolean {
  return usePlan(plan).data?.context.run?.run === run;
}

function Resume({ run, resume }: { run: Run; resume: ReturnType<typeof useStart> }) {
  const lacksApproval = usePlan(run.plan).data?.context.review.needs.length;
  if (!useIsCurrent(run)) return <span className="muted">Its plan has been approved afresh.</span>;
  if (lacksApproval) {
    return (
      <LinkButton look="primary" href={planHref(run)}>
        Needs approval to resume
      </LinkButton>
    );
  }
  return (
    <RoleButton
      needs="operator"
      look="primary"
      icon={Play}
      isBusy={resume.isPending}
      onClick={() => resume.mutate({})}
    >
      Resume
    </RoleButton>
  );
}

export function MarkDone({ run, step }: { run: Run; step: string }) {
  const resume = useStart(run.plan);
  if (!useIsCurrent(run) || run.status === "running") return null;
  return (
    <>
      <div className="row">
        <RoleButton
          needs="operator"
          icon={Check}
          isBusy={resume.isPending}
          onClick={() => resume.mutate({ done: [step] })}
        >
          Mark done and resume
        </RoleButton>
      </div>
      <Refusal error={resume.error} />
    </>
  );
}
