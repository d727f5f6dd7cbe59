/** How a plan stands, and the confirmation that approves it by its id. */
import { ArrowRight, Check, Play, RotateCw, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useBar } from "../access/role";
import { RoleButton } from "../access/RoleButton";
import { go } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { LinkButton } from "../ui/Button";
import { Confirmation } from "../ui/Confirmation";
import { Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { type Context, type Plan, runHref, useStaleness, useStart, useVote } from "./queries";
import { Refusal, Warnings } from "./remarks";
import { Review } from "./Review";
import { shownStatus } from "./wording";

/** `again` is where a new plan like this one is made. `effect` says what approving it does. */
export function useApproval(plan: Plan, context: Context, again: string, effect: ReactNode) {
  // The same plan can be compiled again, for the same damage on another day.
  const isEarlier =
    context.run?.status === "succeeded" && (context.run.ended ?? "") < context.compiled;
  const run = isEarlier ? null : context.run;
  const isOpen = run?.status !== "succeeded" && run?.status !== "running";
  const stale = useStaleness(plan.plan, isOpen);
  const { needs, policy, votes } = context.review;
  const status = stale ? "stale" : (run?.status ?? (needs.length ? "saved" : "approved"));
  const start = useStart(plan.plan);
  const withdrawal = useVote(plan.plan);
  const isBarred = !!useBar("approver");
  const isLive = isOpen && !stale;
  const hasReview = isLive && (policy.length > 0 || isBarred || (!run && votes.length > 0));
  const error = start.error ?? withdrawal.error;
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
        {isLive && context.own_vote && (
          <RoleButton
            needs="approver"
            icon={Undo2}
            isBusy={withdrawal.isPending}
            onClick={() => withdrawal.mutate("withdraw")}
          >
            Withdraw approval
          </RoleButton>
        )}
        {isLive && <Approve {...{ plan, context, effect }} unfinished={run?.run} />}
        {isLive && status === "approved" && (
          <RoleButton
            needs="operator"
            look="primary"
            icon={Play}
            isBusy={start.isPending}
            onClick={() => start.mutate({}, { onSuccess: (begun) => go(runHref(begun)) })}
          >
            Run
          </RoleButton>
        )}
      </>
    ),
    notice: (stale || hasReview || error) && (
      <>
        {stale && <Stale why={stale} />}
        {hasReview && <Review context={context} />}
        <Refusal error={error} />
      </>
    ),
  };
}

export function Stale({ why }: { why: string }) {
  return (
    <Notice tone="bad">
      <p className="said">{why}. It can no longer be run: make a new plan.</p>
    </Notice>
  );
}

/** With no policy it runs the plan too. Under one, that is a step of its own, for whoever is last. */
function Approve({
  plan,
  context: { review, objection, own_vote },
  unfinished,
  effect,
}: {
  plan: Plan;
  context: Context;
  unfinished?: string;
  effect: ReactNode;
}) {
  const [isAsking, setAsking] = useState(false);
  const start = useStart(plan.plan);
  const vote = useVote(plan.plan);
  const close = () => {
    setAsking(false);
    start.reset();
    vote.reset();
  };
  // An unfinished run whose approval has lapsed is approved again, and not abandoned.
  const afresh = !!unfinished && !review.needs.length;
  const runs = !review.policy.length && (afresh || !unfinished);
  const icon = runs ? Play : Check;
  const isWanted = afresh || (review.needs.length > 0 && !(own_vote && !own_vote.void));
  return (
    <>
      {isWanted && (
        <RoleButton
          needs="approver"
          look="primary"
          {...{ icon, objection }}
          onClick={() => setAsking(true)}
        >
          {afresh ? "Approve afresh…" : "Approve…"}
        </RoleButton>
      )}
      {isAsking && (
        <Confirmation
          title={`Approve plan ${plan.plan}?`}
          verb={runs ? "Approve and run" : "Approve"}
          look="primary"
          icon={icon}
          isSent={start.isPending || vote.isPending}
          onConfirm={() =>
            runs ? start.mutate({ approve: true }) : vote.mutate({ afresh }, { onSuccess: close })
          }
          onCancel={close}
        >
          {effect}
          <p className="muted">
            The id is a hash of the plan, so exactly these steps are run, once.
          </p>
          <Warnings
            warnings={[
              ...(afresh
                ? [
                    `Run ${unfinished} is unfinished, and is abandoned. To go on with it, resume it instead.`,
                  ]
                : []),
              ...plan.warnings,
            ]}
          />
          <Refusal error={start.error ?? vote.error} />
        </Confirmation>
      )}
    </>
  );
}
