/** One fault: its SQL, what noticed it, and how far it reached. */
import { ArrowLeft, ChevronLeft, ChevronRight } from "lucide-react";

import { Said } from "../recovery/remarks";
import { Section } from "../recovery/Section";
import { href, setParams, useParams } from "../shell/address";
import { Button, LinkButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Few } from "../ui/Few";
import { Facts, Stage } from "../ui/Page";
import { Status } from "../ui/Status";
import { number } from "../ui/words";
import { type Campaign, filtered, idOf, kindOfFault, type Result, VERDICTS } from "./faults";
import { Reach } from "./Reach";

export function FaultView({ campaign, fault }: { campaign: Campaign; fault: Result }) {
  const params = useParams();
  const listed = filtered(campaign.faults, params);
  const at = listed.indexOf(fault);
  const turn = (by: number) => setParams({ fault: idOf(listed[at + by]!), at: null });
  const actions = (
    <>
      {at >= 0 && (
        <>
          <span className="muted">
            {number(at + 1)} of {number(listed.length)}
          </span>
          <Button
            icon={ChevronLeft}
            label="Previous fault"
            disabled={at === 0}
            onClick={() => turn(-1)}
          />
          <Button
            icon={ChevronRight}
            label="Next fault"
            disabled={at === listed.length - 1}
            onClick={() => turn(1)}
          />
        </>
      )}
      <LinkButton
        icon={ArrowLeft}
        href={href("/fuzz", { fault: null, at: null }, params.toString())}
      >
        All faults
      </LinkButton>
    </>
  );
  const heading = (
    <>
      {fault.summary} <span className="muted">in {fault.asset}</span>
    </>
  );
  return (
    <Stage
      title={fault.summary}
      heading={heading}
      about={<Status value={fault.verdict} />}
      actions={actions}
      side={<Details run={campaign.run} fault={fault} />}
    >
      <Reach fault={fault} />
    </Stage>
  );
}

function Details({ run, fault }: { run: string; fault: Result }) {
  const lists = [
    [fault.verdict === "crashed" ? "Failed to build" : "Caught by", fault.caught_by],
    ["Warned by", fault.warned_by],
    ["Predicted to change", fault.predicted],
    ["Observed to change", fault.observed],
  ] as const;
  return (
    <aside className="side" aria-label="The fault">
      <div className="side-scroll" role="region" aria-label="Details of the fault" tabIndex={0}>
        <Section
          title={VERDICTS.find(([verdict]) => verdict === fault.verdict)?.[1] ?? fault.verdict}
        >
          {fault.message && <Said text={fault.message} />}
          <Facts
            facts={[
              ["Kind", kindOfFault(fault.kind)],
              ["Rows", number(fault.rows)],
              [
                "New test",
                fault.improved_by && (
                  <a href={href("/fuzz", { run, tab: "tests", test: fault.improved_by })}>
                    {fault.improved_by}
                  </a>
                ),
              ],
              [
                "Note",
                fault.reloaded &&
                  "The project loads this table itself, so a run of it would not keep the fault.",
              ],
            ]}
          />
        </Section>
        <Section title="SQL" aside="makes it, on a clean copy">
          <Code
            text={fault.sql.map((sql) => `${sql};`).join("\n")}
            language="sql"
            label="The fault's SQL"
          />
        </Section>
        {lists.map(
          ([title, names], at) =>
            (names.length > 0 || at > 1) && (
              <Section key={title} title={title} aside={names.length || "nothing"}>
                {names.length > 0 && (
                  <Few all={names} first={12} className="row names">
                    {(name) => <span className="chip">{name}</span>}
                  </Few>
                )}
              </Section>
            ),
        )}
      </div>
    </aside>
  );
}
