/** A plan's steps beside their results, and what is said of each. */
import { href } from "../shell/address";
import type { Context, Plan, Run, Step, StepResult } from "./queries";
import { shownStatus } from "./wording";

export interface Entry {
  step: Step;
  name: string;
  result?: StepResult;
  /** One that `Status` knows. Before a run, only a cause and what is kept have one. */
  status?: string;
}

/** What is kept comes last, and has wave 0. */
export function entriesOf(plan: Plan, run?: Run): Entry[] {
  const results = new Map(
    [...(run?.steps ?? []), ...(run?.kept ?? [])].map((one) => [one.id, one]),
  );
  return [...plan.steps, ...plan.kept].map((step) => {
    const result = results.get(step.id);
    const isCause = step.role === "damaged" || step.role === "missing";
    const isTold = step.role === "kept" || (plan.kind === "recover" && isCause);
    return {
      step,
      name: step.asset ?? step.id,
      result,
      status: result ? statusOf(result, run) : isTold ? step.role : undefined,
    };
  });
}

function statusOf(result: StepResult, run?: Run): string {
  // Nothing blocks the steps that a stopped run had yet to come to.
  const isAhead = run?.stopped && !result.stopped && result.message === "interrupted";
  return isAhead ? "pending" : shownStatus(result);
}

export function waveName(wave: number): string {
  return wave ? `Wave ${wave}` : "Kept";
}

export function isWriteBack({ role }: { role: string }): boolean {
  return role === "write-back";
}

/** Whether all is done but telling DataHub. */
export function isOnlyUntold({ status, steps }: Run): boolean {
  const work = steps.filter((step) => !isWriteBack(step));
  return status === "failed" && work.length > 0 && work.length < steps.length && work.every(isDone);
}

export function isDone({ status }: StepResult): boolean {
  return status === "verified" || status === "unchecked";
}

/** Whether an undo would have anything to put back. */
export function hasSetAside({ steps }: Run): boolean {
  return steps.some((step) => step.set_aside);
}

/** Where to make a plan for the same damage, and for `more`. */
export function planAgain(plan: Plan, { undoes }: Context, more: string[] = []): string {
  if (undoes) return `/runs/${undoes}`;
  if (plan.kind === "migrate") return "/migrate";
  if (plan.steps.every(isWriteBack)) return "/assets";
  const damaged = [
    ...plan.steps.filter(({ role }) => role === "damaged").map(({ id }) => id),
    ...more,
  ];
  // An address has its limits, and with no names the damage is found again.
  return href("/recovery", {
    asset: damaged.length > 50 ? [] : damaged,
    as: plan.kind === "drill" ? "drill" : null,
  });
}
