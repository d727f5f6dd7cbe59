/** How a plan stands, and the confirmation that approves it by its id. */
import { ArrowRight, Play, RotateCw } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useViewState } from "../shell/viewState";
import { Button, LinkButton } from "../ui/Button";
import { Confirmation } from "../ui/Confirmation";
import { Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { type Context, type Plan, runHref, useStaleness, useStart } from "./queries";
import { Refusal, Warnings } from "./remarks";
import { shownStatus } from "./wording";

/** `again` is where a new plan like this one is made. `effect` says what approving it does. */
export function useApproval(plan: Plan, context: Context, again: string, effect: ReactNode) {
  // The same plan can be compiled again, for the same damage on another day.
  const isEarlier =
    context.run?.status === "succeeded" && (context.run.ended ?? "") < context.compiled;
  const run = isEarlier ? null : context.run;
  const isOpen = run?.status !== "succeeded" && run?.status !== "running";
  const stale = useStaleness(plan.plan, isOpen);
  const status = stale ? "stale" : (run?.status ?? "saved");
  useViewState("plan", () => ({ id: plan.plan, kind: plan.kind, status }));
  const shown = run && !stale ? shownStatus(run) : status;
  const toRun = run && runHref({ run: run.run, kind: plan.kind });
  return {
    status: <Status value={shown} label={shown === "saved" ? "awaits approval" : shown} />,
    actions: (
      <>
        {toRun && (
          <LinkButton look={isOpen ? "plain" : "primary"} icon={ArrowRight} href={toRun}>
            {run.status === "running" ? "Watch its run" : "Open its run"}
          </LinkButton>
        )}
        {(stale || run?.status === "succeeded") && (
          <LinkButton look={stale ? "primary" : "plain"} icon={RotateCw} href={again}>
            Make a new plan
          </LinkButton>
        )}
        {isOpen && !stale && <Approve plan={plan} unfinished={run?.run} effect={effect} />}
      </>
    ),
    notice: stale && <Stale why={stale} />,
  };
}

export function Stale({ why }: { why: string }) {
  return (
    <Notice tone="bad">
      <p className="said">{why}. It can no longer be run: make a new plan.</p>
    </Notice>
  );
}

function Approve({
  plan,
  unfinished,
  effect,
}: {
  plan: Plan;
  unfinished?: string;
  effect: ReactNode;
}) {
  const [isAsking, setAsking] = useState(false);
  const start = useStart(plan.plan);
  const close = () => {
    setAsking(false);
    start.reset();
  };
  return (
    <>
      <Button look="primary" icon={Play} onClick={() => setAsking(true)}>
        {unfinished ? "Approve afresh…" : "Approve…"}
      </Button>
      {isAsking && (
        <Confirmation
          title={`Approve plan ${plan.plan}?`}
          verb="Approve and run"
          look="primary"
          icon={Play}
          isSent={start.isPending}
          onConfirm={() => start.mutate({ approve: true })}
          onCancel={close}
        >
          {effect}
          <p className="muted">
            The id is a hash of the plan, so exactly these steps are run, once.
          </p>
          <Warnings
            warnings={[
              ...(unfinished
                ? [
                    `Run ${unfinished} is unfinished, and is abandoned. To go on with it, resume it instead.`,
                  ]
                : []),
              ...plan.warnings,
            ]}
          />
          <Refusal error={start.error} />
        </Confirmation>
      )}
    </>
  );
}
