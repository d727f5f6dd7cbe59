/** A campaign's plan, to read and approve. */
import { ListFilter } from "lucide-react";

import type { Schemas } from "../api/client";
import { useApproval } from "../recovery/Approval";
import { type Context, planHref, usePlan } from "../recovery/queries";
import { Warnings } from "../recovery/remarks";
import { isWriteBack } from "../recovery/steps";
import { WriteBacks } from "../recovery/WriteBacks";
import { Redirect, setParams, useOffset, useParams } from "../shell/address";
import { Code } from "../ui/Code";
import { FilterField, Pager } from "../ui/fields";
import { Facts, Page, Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { count, number, some } from "../ui/words";
import { idOf, kindOfFault, matches, planAgain } from "./faults";

const PAGE = 50;

export function CampaignPlan({ id }: { id: string }) {
  return (
    <Loaded query={usePlan(id)} label="Reading the plan">
      {({ plan, context }) =>
        "faults" in plan ? (
          <Saved plan={plan} context={context} />
        ) : (
          <Redirect to={planHref(plan)} />
        )
      }
    </Loaded>
  );
}

function Saved({ plan, context }: { plan: Schemas["CampaignPlan"]; context: Context }) {
  const { faults, databases, write_tests } = plan;
  const where = databases.some(Boolean) ? `a copy of ${some(databases)}` : "a new database";
  const writes = write_tests
    ? `New tests are written to ${context.writes ?? "the project"}.`
    : "No test is written to the project.";
  const told = plan.steps.filter(isWriteBack);
  const effect = `It makes ${count(faults.length, "fault")}, one at a time, in ${where}. The database itself is only read. ${writes}${told.length ? " It also writes to DataHub." : ""}`;
  const { status, actions, notice } = useApproval(
    plan,
    context,
    planAgain(plan, write_tests),
    <p>{effect}</p>,
  );
  const distinct = (names: string[]) => [...new Set(names)];
  const heading = (
    <span className="row">
      Campaign plan <span className="muted mono">{plan.plan}</span> {status}
    </span>
  );
  return (
    <Page title={`Campaign plan ${plan.plan}`} heading={heading} about={effect} actions={actions}>
      {notice}
      <Warnings warnings={plan.warnings} />
      <div className="panel padded">
        <Facts
          facts={[
            ["Tables", some(distinct(faults.map(({ asset }) => asset)), 12)],
            ["Kinds", distinct(faults.map(({ kind }) => kindOfFault(kind))).join(", ")],
            ["Reaching", some(distinct(faults.flatMap(({ exposures }) => exposures)), 12)],
            ["Seed", String(plan.seed)],
            ["Sample", plan.sample && `${number(plan.sample)} rows of a table`],
            ["Least score", plan.min_score !== null && `${plan.min_score}%`],
          ]}
        />
      </div>
      {told.length > 0 && (
        <Panel title="Written to DataHub">
          <div className="padded">
            <WriteBacks steps={told} />
          </div>
        </Panel>
      )}
      <Faults faults={faults} />
    </Page>
  );
}

function Faults({ faults }: { faults: Schemas["Fault"][] }) {
  const params = useParams();
  const [offset, setOffset] = useOffset();
  const text = params.get("q") ?? "";
  const found = faults.filter((fault) => matches(fault, text));
  const filter = (
    <FilterField
      label="Find a fault"
      value={text}
      onChange={(q) => setParams({ q, offset: null }, { replace: true })}
    />
  );
  return (
    <Panel title="Faults, the most critical first" actions={filter}>
      {!found.length && <Empty icon={ListFilter} title="No fault matches" />}
      <ul className="planned-faults">
        {found.slice(offset, offset + PAGE).map((fault) => {
          const isOpen = params.get("fault") === idOf(fault);
          return (
            <li key={idOf(fault)}>
              <button
                type="button"
                aria-expanded={isOpen}
                onClick={() => setParams({ fault: isOpen ? null : idOf(fault) }, { replace: true })}
              >
                <span className="name">
                  <b>{fault.summary}</b> <span className="muted">in {fault.asset}</span>
                </span>
                <span className="aside">
                  {count(fault.rows, "row")} · can reach {count(fault.predicted.length, "table")}
                </span>
              </button>
              {isOpen && (
                <Code
                  text={fault.sql.map((sql) => `${sql};`).join("\n")}
                  language="sql"
                  label="The fault's SQL"
                />
              )}
            </li>
          );
        })}
      </ul>
      <Pager offset={offset} size={PAGE} total={found.length} onChange={setOffset} />
    </Panel>
  );
}
