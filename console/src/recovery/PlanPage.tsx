/** A plan, to read and approve. */
import { assetHref, href, Redirect } from "../shell/address";
import { Few } from "../ui/Few";
import { Facts } from "../ui/Page";
import { Loaded } from "../ui/states";
import { count, number, Time } from "../ui/words";
import { useApproval } from "./Approval";
import { Board } from "./Board";
import { type Context, type Plan, planHref, type Step, usePlan } from "./queries";
import { Said, Warnings } from "./remarks";
import { Section } from "./Section";
import { planAgain } from "./steps";
import { kindOfWork, sentence, some } from "./wording";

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

function effectOf({ kind, steps, databases }: Plan, { undoes }: Context): string {
  const where = some(databases) || "what they name";
  if (kind === "drill")
    return `It rehearses ${count(steps.length, "step")} on a copy of ${where}. Nothing real is changed.`;
  if (undoes)
    return `It puts back the rows of ${count(steps.length, "table")} that run ${undoes} set aside. The present rows are set aside in turn.`;
  const names = some(
    steps.map(({ asset, id }) => asset ?? id),
    2,
  );
  return `It runs ${count(steps.length, "step")} in ${count(steps.at(-1)?.wave ?? 0, "wave")}${databases.length ? ` on ${where}` : ""}, to restore or rebuild ${names}.`;
}

function Saved({ plan, context }: { plan: Plan; context: Context }) {
  const effect = effectOf(plan, context);
  const { status, actions, notice } = useApproval(plan, context, planAgain(plan, context), effect);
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
      <Noted title="Restored from backups" steps={plan.steps.filter(({ backup }) => backup)} />
      <Noted
        title="To be done by hand"
        steps={plan.steps.filter(({ action }) => action === "manual")}
      />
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

/** Steps whose note says what is lost, or what a person must do. */
function Noted({ title, steps }: { title: string; steps: Step[] }) {
  if (!steps.length) return null;
  return (
    <Section title={title}>
      <Few all={steps} first={5} className="checks">
        {({ id, asset, backup, note }) => (
          <>
            <p>
              <b>{asset ?? id}</b>{" "}
              {backup?.taken && (
                <>
                  as it was <Time at={backup.taken} />
                </>
              )}
            </p>
            {note && <Said text={sentence(note)} />}
          </>
        )}
      </Few>
    </Section>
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
