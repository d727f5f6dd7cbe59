/** A campaign's run: its progress, and then its result. */
import { useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { answer, api, type Schemas } from "../api/client";
import { planHref, type Run, runHref, usePlan, useRun } from "../recovery/queries";
import { Said, Warnings } from "../recovery/remarks";
import { useRunActions } from "../recovery/RunActions";
import { Section } from "../recovery/Section";
import { isOnlyUntold } from "../recovery/steps";
import { Redirect, setParams, useChoice, useParams } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { Few } from "../ui/Few";
import { Tabs } from "../ui/fields";
import { Meter } from "../ui/Meter";
import { Page, Panel } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, number, Time } from "../ui/words";
import { type Campaign, idOf, planAgain, VERDICTS } from "./faults";
import { FaultView } from "./FaultView";
import { Matrix } from "./Matrix";
import { NewTests } from "./NewTests";
import { Scores } from "./Scores";

export function CampaignRun({ id }: { id: string }) {
  return (
    <Loaded query={useRun(id)} label="Reading the campaign">
      {(run) => (run.kind === "fuzz" ? <Watched run={run} /> : <Redirect to={runHref(run)} />)}
    </Loaded>
  );
}

function Watched({ run }: { run: Run }) {
  const saved = usePlan(run.plan).data?.plan;
  const plan = saved && "faults" in saved ? saved : undefined;
  const { status, actions, notice } = useRunActions(
    run,
    plan ? planAgain(plan, plan.write_tests) : "/fuzz",
  );
  const wanted = useParams().get("fault");
  // The matrix returns to the row that was opened.
  const [opened, setOpened] = useState(wanted);
  if (wanted && wanted !== opened) setOpened(wanted);
  const fault = "faults" in run && run.faults.find((one) => idOf(one) === wanted);
  if (fault) return <FaultView campaign={run} fault={fault} />;
  const failures = run.steps
    .filter(({ status }) => status === "failed")
    .map(({ id, message }) => `${id}: ${message}`);
  const heading = (
    <span className="row campaign-heading">
      Campaign <span className="muted mono">{run.run}</span> {status}
    </span>
  );
  const about = (
    <>
      Plan <a href={planHref(run)}>{run.plan}</a>, approved by {run.approved_by}, started{" "}
      <Time at={run.started} />.
    </>
  );
  return (
    <Page title={`Campaign ${run.run}`} heading={heading} about={about} actions={actions}>
      {notice}
      <Warnings warnings={failures} tone="bad" />
      <Warnings warnings={run.warnings} />
      {"faults" in run ? (
        <Outcome campaign={run} opened={opened} />
      ) : (
        <Progress run={run} faults={plan?.faults ?? []} />
      )}
    </Page>
  );
}

function Verdicts({ verdicts }: { verdicts: string[] }) {
  return (
    <ul className="verdicts" aria-label="Verdicts">
      {VERDICTS.map(([verdict, meaning]) => (
        <li key={verdict}>
          <Status value={verdict} />
          <b>{number(verdicts.filter((one) => one === verdict).length)}</b>
          <span className="muted">{meaning}</span>
        </li>
      ))}
    </ul>
  );
}

function Progress({ run, faults }: { run: Run; faults: Schemas["Fault"][] }) {
  const results = new Map(run.steps.map((step) => [step.id, step]));
  // A fault's first check is that it has a verdict, which is that check's message.
  const judged = faults.flatMap((fault) => {
    const step = results.get(idOf(fault));
    return step?.status === "verified" ? [{ fault, verdict: step.checks[0]?.message ?? "" }] : [];
  });
  const stage =
    run.status !== "running"
      ? "It has stopped"
      : run.steps[0]?.status !== "verified"
        ? "Running the pipeline on clean data…"
        : judged.length < faults.length
          ? "Making faults…"
          : "Writing tests for what was missed…";
  return (
    <>
      <div className="panel campaign-head">
        <div className="scores">
          <div>
            <p className="eyebrow">{stage}</p>
            <p className="score-figure">
              {number(judged.length)}{" "}
              <span className="muted">of {count(faults.length, "fault")}</span>
            </p>
            <Meter label="Faults judged" value={judged.length} total={faults.length} />
          </div>
        </div>
        <Verdicts verdicts={judged.map(({ verdict }) => verdict)} />
      </div>
      {judged.length > 0 && (
        <Panel title="The latest verdicts">
          <ul className="rows">
            {judged
              .slice(-10)
              .reverse()
              .map(({ fault, verdict }) => (
                <li key={idOf(fault)}>
                  <span className="name">
                    <b>{fault.summary}</b> <span className="muted">in {fault.asset}</span>
                  </span>
                  <span className="aside">
                    <Status value={verdict} />
                  </span>
                </li>
              ))}
          </ul>
        </Panel>
      )}
    </>
  );
}

function Outcome({ campaign, opened }: { campaign: Campaign; opened: string | null }) {
  const { run, ended, faults, score, improved, new_tests } = campaign;
  const [tab] = useChoice("tab", ["matrix", "tests", "limits"]);
  const remarks = useQuery({
    queryKey: ["remarks", run, ended],
    queryFn: () =>
      answer(api.GET("/api/console/runs/{run}/remarks", { params: { path: { run } } })),
    staleTime: Infinity,
  });
  useViewState("campaign", () => ({
    score,
    improved,
    faults: faults.map((fault) => [idOf(fault), fault.verdict]),
  }));
  const tabs = [
    [
      "matrix",
      <>
        Faults and tests <small>{number(faults.length)}</small>
      </>,
    ],
    [
      "tests",
      <>
        New tests <small>{number(new_tests.length)}</small>
      </>,
    ],
    [
      "limits",
      <>
        What this does not prove <small>{remarks.data?.caveats.length || ""}</small>
      </>,
    ],
  ] as const;
  return (
    <>
      <Warnings
        warnings={
          campaign.meets_minimum
            ? []
            : [`The score is below the least that was asked for, ${campaign.min_score}%.`]
        }
        tone="bad"
      />
      <Warnings
        warnings={
          campaign.status === "succeeded" || isOnlyUntold(campaign)
            ? []
            : ["The campaign did not finish. The score is that of the faults that were run."]
        }
      />
      <Warnings warnings={remarks.data?.lineage_bugs ?? []} tone="bad" />
      <div className="panel campaign-head">
        <Scores score={score} improved={improved} />
        <Verdicts verdicts={faults.map(({ verdict }) => verdict)} />
      </div>
      <div className="panel">
        <Tabs
          label="The campaign's result"
          value={tab}
          options={tabs}
          onChange={(to) =>
            setParams({ tab: to === "matrix" ? null : to, offset: null, test: null })
          }
        >
          {tab === "matrix" && <Matrix campaign={campaign} opened={opened} />}
          {tab === "tests" && <NewTests campaign={campaign} />}
          {tab === "limits" && <Loaded query={remarks}>{(said) => <Limits {...said} />}</Loaded>}
        </Tabs>
      </div>
    </>
  );
}

function Limits({ limits, caveats, blast_radius }: Schemas["Remarks"]) {
  return (
    <>
      <Section title="What was tried">
        <p>{limits}</p>
      </Section>
      {caveats.length > 0 && (
        <Section title="What the score leaves out">
          <Few all={caveats} first={20} className="stack remarks">
            {(text) => <Said text={text} />}
          </Few>
        </Section>
      )}
      <Section title="Predicted against observed">
        <p>{blast_radius}</p>
      </Section>
    </>
  );
}
