/** A plan, to read and approve. */
import type { ReactNode } from "react";

import { assetHref, href, Redirect } from "../shell/address";
import { Few } from "../ui/Few";
import { Facts } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { count, number, sentence, some, Time } from "../ui/words";
import { useApproval } from "./Approval";
import { Board } from "./Board";
import { type Context, type Plan, planHref, type Step, usePlan } from "./queries";
import { Said, Warnings } from "./remarks";
import { Section } from "./Section";
import { isWriteBack, planAgain } from "./steps";
import { kindOfWork } from "./wording";
import { WriteBacks } from "./WriteBacks";

export default function PlanPage({ id }: { id: string }) {
  return (
    <Loaded query={usePlan(id)} label="Reading the plan">
      {({ plan, context }) =>
        plan.kind === "fuzz" ? (
          <Redirect to={planHref(plan)} />
        ) : (
          <Saved plan={plan} context={context} />
        )
      }
    </Loaded>
  );
}

function effectOf({ kind, steps: all, databases }: Plan, { undoes }: Context): string {
  const steps = all.filter((step) => !isWriteBack(step));
  if (!steps.length) return "It writes to DataHub, and touches no data.";
  const where = some(databases) || "what they name";
  if (kind === "drill")
    return `It rehearses ${count(steps.length, "step")} on a copy of ${where}. Nothing real is changed.`;
  if (undoes)
    return `It puts back the rows of ${count(steps.length, "table")} that run ${undoes} set aside. The present rows are set aside in turn.`;
  const names = some(
    steps.map(({ asset, id }) => asset ?? id),
    2,
  );
  if (kind === "migrate")
    return `It writes ${count(Number(steps[0]?.backup?.rows), "row")} of lineage into ${names} in ${where}, unless a table that Lineal did not make has that name.`;
  return `It runs ${count(steps.length, "step")} in ${count(steps.at(-1)?.wave ?? 0, "wave")}${databases.length ? ` on ${where}` : ""}, to restore or rebuild ${names}.${all.length > steps.length ? " It also writes to DataHub." : ""}`;
}

function Saved({ plan, context }: { plan: Plan; context: Context }) {
  const effect = effectOf(plan, context);
  const restored = plan.steps.filter(({ backup }) => backup && plan.kind !== "migrate");
  const manual = plan.steps.filter(({ action }) => action === "manual");
  const restores = restored.length > 0 && (
    <Notice tone={plan.kind === "drill" ? "info" : "warn"}>
      <Restores steps={restored} undoes={context.undoes} />
    </Notice>
  );
  const { status, actions, notice } = useApproval(
    plan,
    context,
    planAgain(plan, context),
    <>
      <p>{effect}</p>
      {plan.kind !== "drill" && restores}
    </>,
  );
  const owners = [...new Set(plan.steps.flatMap((step) => step.owners))].sort();
  return (
    <Board
      title={`${kindOfWork(plan.kind)} plan`}
      id={plan.plan}
      {...{ plan, context, status, actions, notice }}
    >
      <Section title="What it does">
        <p>{effect}</p>
        <Facts
          facts={[
            ["Owners", some(owners, 6)],
            ["Compiled", <Time at={context.compiled} />],
          ]}
        />
      </Section>
      {plan.warnings.length > 0 && (
        <Section title="Before you approve">
          <Warnings warnings={plan.warnings} />
        </Section>
      )}
      {restores && <Section title="Restored from backups">{restores}</Section>}
      {plan.steps.some(isWriteBack) && (
        <Section title="Written to DataHub">
          <WriteBacks steps={plan.steps.filter(isWriteBack)} />
        </Section>
      )}
      {manual.length > 0 && (
        <Section title="To be done by hand">
          <Noted steps={manual} />
        </Section>
      )}
      {plan.also_missing.length > 0 && (
        <Section
          title="Also missing, and not in this plan"
          aside={<a href={href("/recovery")}>Plan for all the damage</a>}
        >
          <Names names={plan.also_missing} />
        </Section>
      )}
      {plan.kept.length > 0 && (
        <Section title="Kept" aside="checked before use, and not rebuilt">
          <Names names={plan.kept.map(({ asset, id }) => asset ?? id)} />
        </Section>
      )}
      {plan.left_out.length > 0 && (
        <Section
          title="Left out"
          aside={`${number(plan.left_out.length)} unrelated, and not touched`}
        >
          <Names names={plan.left_out} />
        </Section>
      )}
    </Board>
  );
}

/** Which tables go back to when, and what is lost by it. */
function Restores({ steps, undoes }: { steps: Step[]; undoes: string | null }) {
  const when = ({ backup }: Step) =>
    undoes ? (
      ` goes back to how it was before run ${undoes} changed it.`
    ) : backup?.taken ? (
      <>
        {" "}
        is restored from its backup of <Time at={backup.taken} isExact />.
      </>
    ) : (
      " is restored from its backup."
    );
  return <Noted steps={steps} about={when} />;
}

/** Steps whose note says what is lost, or what a person must do. */
function Noted({ steps, about }: { steps: Step[]; about?: (step: Step) => ReactNode }) {
  return (
    <Few all={steps} first={5} className="stack remarks">
      {(step) => (
        <>
          <p className="said">
            <b>{step.asset ?? step.id}</b>
            {about?.(step)}
          </p>
          {step.note && <Said text={sentence(step.note)} />}
        </>
      )}
    </Few>
  );
}

function Names({ names }: { names: string[] }) {
  return (
    <Few all={names} first={12} className="row names">
      {(name) => (
        <a className="chip" href={assetHref(name)}>
          {name}
        </a>
      )}
    </Few>
  );
}
