/** One step: exactly what it does and checks and, in a run, how that went. */
import { useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { Listing } from "../inspector/Listing";
import { AssetLink } from "../ui/AssetName";
import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Facts } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { count, duration, number, sentence, some, Time } from "../ui/words";
import { Checks } from "./Checks";
import type { Context, Run, StepResult } from "./queries";
import { Said } from "./remarks";
import { MarkDone } from "./RunActions";
import { Section } from "./Section";
import { type Entry, waveName } from "./steps";
import { actionName, withQueriesAsCode } from "./wording";
import { Urns } from "./WriteBacks";

interface Props {
  entry: Entry;
  context: Context;
  run?: Run;
  onClose: () => void;
}

export function StepPanel({ entry: { step, name, result, status }, context, run, onClose }: Props) {
  const sql = [...step.sql, ...(context.definitions[step.id] ?? [])]
    .map((one) => `${one.replace(/;\s*$/, "")};`)
    .join("\n\n");
  const isManual = step.action === "manual";
  // A failed step's message tells again of its failed checks.
  const isToldBelow = result?.checks.some(
    (check) => check.status === "failed" && result.message === `${check.name}: ${check.message}`,
  );
  return (
    <aside
      className="side"
      aria-label={`Step ${name}`}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <div className="side-title">
        <h2>{step.asset === null ? name : <AssetLink asset={{ id: step.id, name }} />}</h2>
        {status && <Status value={status} />}
        <Button look="quiet" icon={X} label="Close the step" onClick={onClose} />
      </div>
      <div className="side-scroll" role="region" aria-label="Details of the step" tabIndex={0}>
        <div className="work-section">
          {result?.message && !isToldBelow && (
            <Notice
              tone={
                result.status === "failed" ? "bad" : result.status === "waiting" ? "warn" : "info"
              }
            >
              <Said text={withQueriesAsCode(result.message, context.queries[step.id])} />
            </Notice>
          )}
          {run && isManual && result?.status === "waiting" && <MarkDone run={run} step={step.id} />}
          <Facts
            facts={[
              [
                "Action",
                step.role === "kept"
                  ? "checked before use, and not rebuilt"
                  : `${actionName(step.action)}, in ${waveName(step.wave).toLowerCase()}`,
              ],
              ["Found", step.finding && <Said text={sentence(step.finding)} />],
              ["Note", step.note && <Said text={sentence(step.note)} />],
              ["Needs", some(step.needs, 8)],
              ["Owners", step.owners.join(", ")],
              ["Retries", step.retries > 0 && number(step.retries)],
              ["Rows", result?.rows != null && number(result.rows)],
              [
                "Took",
                !!result?.attempts &&
                  result.status !== "running" &&
                  `${duration(result.seconds)}, ${count(result.attempts, "attempt")}`,
              ],
              ["Set aside", result?.set_aside],
            ]}
          />
        </div>
        {result && <Checks step={step} result={result} queries={context.queries[step.id]} />}
        {run && result && result.attempts > 0 && result.status !== "running" && (
          <Log run={run.run} result={result} />
        )}
        {result?.status === "running" && (
          <Section title="Log">
            <p className="muted">Its log appears here when the step ends.</p>
          </Section>
        )}
        {step.command && (
          <Section title={isManual ? "What to do" : "Command"}>
            <Code text={step.command} label="The step's command" />
          </Section>
        )}
        {step.urns.length > 0 && (
          <Section title="Written to">
            <Urns urns={step.urns} />
          </Section>
        )}
        {step.backup && <Backup backup={step.backup} />}
        {sql && (
          <Section title="SQL">
            <Listing title="The step's SQL" sql={sql} />
          </Section>
        )}
        {!result && <Checks step={step} queries={context.queries[step.id]} />}
      </div>
    </aside>
  );
}

function Backup({ backup }: { backup: Schemas["Backup"] }) {
  return (
    <Section title="Backup">
      <Facts
        facts={[
          ["Snapshot", backup.snapshot],
          ["Taken", backup.taken && <Time at={backup.taken} />],
          ["Rows", backup.rows !== null && number(backup.rows)],
          ["File", backup.location ?? backup.summary],
          ["SHA-256", backup.sha256 && <span className="mono">{backup.sha256}</span>],
        ]}
      />
    </Section>
  );
}

function Log({
  run,
  result: { id, attempts, status, stopped },
}: {
  run: string;
  result: StepResult;
}) {
  const query = useQuery({
    queryKey: ["log", run, id, attempts, status],
    queryFn: () =>
      answer(api.GET("/api/v1/runs/{run}/log", { params: { path: { run }, query: { step: id } } })),
  });
  return (
    <Section title="Log">
      <Loaded query={query}>
        {({ log }) =>
          log ? (
            <Code text={log} label="The step's log" />
          ) : (
            <p className="muted">
              {stopped ? "It was stopped, and left no log." : "It printed nothing."}
            </p>
          )
        }
      </Loaded>
    </Section>
  );
}
