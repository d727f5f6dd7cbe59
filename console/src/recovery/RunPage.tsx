/** A run, as it goes and once it has ended. */
import type { Schemas } from "../api/client";
import { href, Redirect, useParams } from "../shell/address";
import { Few } from "../ui/Few";
import { Facts } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { count, duration, some, Time } from "../ui/words";
import { Board } from "./Board";
import {
  type Context,
  type Plan,
  planHref,
  type Run,
  runHref,
  type StepResult,
  usePlan,
  useRun,
} from "./queries";
import { Said, Warnings } from "./remarks";
import { MarkDone, useRunActions } from "./RunActions";
import { Section } from "./Section";
import { hasSetAside, isOnlyUntold, isWriteBack, planAgain } from "./steps";
import { kindOfWork, withQueriesAsCode } from "./wording";

export default function RunPage({ id }: { id: string }) {
  return (
    <Loaded query={useRun(id)} label="Reading the run">
      {(run) => (run.kind === "fuzz" ? <Redirect to={runHref(run)} /> : <WithPlan run={run} />)}
    </Loaded>
  );
}

function WithPlan({ run }: { run: Run }) {
  return (
    <Loaded query={usePlan(run.plan)} label="Reading the run">
      {(saved) => <Watched run={run} {...saved} />}
    </Loaded>
  );
}

function Watched({ run, plan, context }: { run: Run; plan: Plan; context: Context }) {
  const unsound = run.kept.filter(({ status }) => status === "failed");
  const controls = useRunActions(
    run,
    planAgain(
      plan,
      context,
      unsound.map(({ id }) => id),
    ),
  );
  const stopped = run.steps.filter(({ status }) => status === "failed" || status === "waiting");
  const took = run.ended && (Date.parse(run.ended) - Date.parse(run.started)) / 1000;
  return (
    <Board title={kindOfWork(run.kind)} id={run.run} {...{ plan, context, run }} {...controls}>
      <Section title={headline(run)}>
        <p>{advice(run, unsound)}</p>
        {stopped.length > 0 && run.kind !== "drill" && (
          <Few all={stopped} first={5} className="stack">
            {(result) => (
              <Stopped run={run} result={result} plan={plan} queries={context.queries[result.id]} />
            )}
          </Few>
        )}
        <Warnings warnings={run.warnings} />
      </Section>
      {"critical_path" in run && !run.stopped && <Drill run={run} />}
      <Section title="Record">
        <Facts
          facts={[
            [
              "Plan",
              <a className="mono" href={planHref(run)}>
                {run.plan}
              </a>,
            ],
            ["Approved by", run.approved_by],
            ["Started", <Time at={run.started} isExact />],
            ["Ended", took ? `${duration(took)} later` : null],
            [
              "Undo",
              run.status !== "running" &&
                run.kind !== "drill" &&
                !hasSetAside(run) &&
                "Nothing to put back. Only rows that could not be built again are set aside, and it overwrote none.",
            ],
          ]}
        />
      </Section>
    </Board>
  );
}

const ENDINGS: Record<string, string> = {
  drill: "The rehearsal succeeded",
  undo: "The earlier rows are back",
  publish: "DataHub has the lineage",
  retract: "It is gone from DataHub",
};

function headline(run: Run): string {
  const { kind, status, stopped, steps } = run;
  if (isOnlyUntold(run)) return "Recovered, but DataHub has not been told";
  if (stopped) return "It was stopped";
  if (status === "running") return "Under way";
  if (status === "waiting") return "It waits for a person";
  if (status === "failed")
    return steps.some((step) => step.status === "failed")
      ? "It could not finish"
      : "It was interrupted";
  return ENDINGS[kind] ?? "Recovered";
}

function advice(run: Run, unsound: StepResult[]): string {
  const having = (wanted: string) =>
    run.steps.filter(({ status }) => status === wanted).map(({ asset, id }) => asset ?? id);
  const onACopy = run.kind === "drill" ? " It was on a copy, so nothing real was changed." : "";
  if (run.status === "running")
    return having("running").length
      ? `Now: ${some(having("running"))}.`
      : run.steps.some(({ status }) => status === "pending")
        ? "Preparing the next steps."
        : "Every step has ended. Finishing, and sealing the evidence.";
  if (run.status === "succeeded") {
    const passed = [...run.steps, ...run.kept]
      .flatMap(({ checks }) => checks)
      .filter(({ status }) => status === "passed");
    const unchecked = having("unchecked").length
      ? ` Nothing checked ${some(having("unchecked"))}.`
      : "";
    return `${count(having("verified").length, "step")} verified, and ${count(passed.length, "check")} passed.${unchecked}${onACopy}`;
  }
  if (isOnlyUntold(run) || run.steps.every(isWriteBack))
    return "Fix the cause and resume. That writes to DataHub, and touches no data.";
  if (onACopy && run.stopped) return `Resume it when you are ready.${onACopy}`;
  if (onACopy) return `A table with no backup needs a snapshot.${onACopy}`;
  if (unsound.length) {
    return `The plan takes ${some(unsound.map(({ asset, id }) => asset ?? id))} for healthy. Put that right and resume, or make a new plan with it among the damaged.`;
  }
  if (run.status === "waiting") return "Do what the step says, and mark it done.";
  const resume = "What is verified is built again only if its inputs have changed.";
  return having("failed").length
    ? `Fix the cause and resume. ${resume} If you change code, make a new plan.`
    : `Resume it when you are ready. ${resume}`;
}

function Stopped({
  run,
  result,
  plan,
  queries,
}: {
  run: Run;
  result: StepResult;
  plan: Plan;
  queries?: Record<string, string>;
}) {
  const step = [...plan.steps, ...plan.kept].find(({ id }) => id === result.id);
  const params = useParams();
  return (
    <Notice tone={result.status === "failed" ? "bad" : "warn"}>
      <div className="stack stopped">
        <p>
          <b>{result.asset ?? result.id}</b> {step?.owners.join(", ")}
        </p>
        <Said text={withQueriesAsCode(result.message, queries)} />
        {step && result.status === "failed" && (
          <a href={href(location.pathname, { step: step.id }, params.toString())}>
            Read its checks, rows and log
          </a>
        )}
        {step?.action === "manual" && result.status === "waiting" && (
          <MarkDone run={run} step={step.id} />
        )}
      </div>
    </Notice>
  );
}

function Drill({ run }: { run: Schemas["DrillRun"] }) {
  // The causes come before what they block.
  const places = new Map(run.steps.map(({ asset }, at) => [asset, at]));
  const inOrder = (reasons: Record<string, string>) =>
    Object.entries(reasons).sort(([a], [b]) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  const lists = [
    ["Cannot be recovered", "failed", run.unrecoverable],
    ["Would not come back as it is", "warned", run.losses],
    ["Not rehearsed", "skipped", run.not_rehearsed],
  ] as const;
  return (
    <>
      {lists.map(
        ([title, status, reasons]) =>
          Object.keys(reasons).length > 0 && (
            <Section
              key={title}
              title={title}
              aside={<Status value={status} label={count(Object.keys(reasons).length, "asset")} />}
            >
              <Few all={inOrder(reasons)} first={8} className="checks">
                {([name, why]) => (
                  <>
                    <b className="name">{name}</b>
                    <Said text={why} />
                  </>
                )}
              </Few>
            </Section>
          ),
      )}
      <Section
        title="Critical path"
        aside={`the slowest chain of steps took ${duration(run.seconds)}`}
      >
        <Few all={run.critical_path} first={12} className="row names chain">
          {(name) => <span className="chip">{name}</span>}
        </Few>
      </Section>
    </>
  );
}
