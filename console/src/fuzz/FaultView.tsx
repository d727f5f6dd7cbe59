/** One fault: its SQL, and on the graph what was predicted to change against what did. */
import { ArrowLeft, ChevronLeft, ChevronRight } from "lucide-react";
import { useMemo } from "react";

import { useSubgraph } from "../api/graph";
import { CardGraph } from "../graph/CardGraph";
import type { Card, Mark } from "../graph/types";
import { Few, Said, Section } from "../recovery/parts";
import { hueOfStatus } from "../recovery/Waves";
import { some } from "../recovery/wording";
import { assetHref, go, href, setParams, useParams } from "../shell/address";
import { Button, LinkButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Facts, Stage } from "../ui/Page";
import { Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, number } from "../ui/words";
import { type Campaign, filtered, idOf, kindOfFault, type Result, VERDICTS } from "./faults";

const MOST_CARDS = 150;
const ACTIONS = { onOpen: (id: string) => go(assetHref(id)) };

interface Group {
  status: string;
  label: string;
  meaning: string;
  names: string[];
}

/** Each name is in the first group that it fits. */
function groupsOf(fault: Result): Group[] {
  const isCrash = fault.verdict === "crashed";
  const taken = new Set<string>();
  const groups: [string, string, string, string[]][] = [
    ["damaged", "fault", "where it was made", [fault.asset]],
    ["failed", "crashed", "failed to build", isCrash ? fault.caught_by : []],
    ["failed", "unpredicted", "changed, though lineage says it cannot", fault.unpredicted],
    ["skipped", "reordered", "varies with the order of rows", fault.reordered],
    ["affected", "changed", "predicted and observed", fault.observed],
    ["warned", "reached", "reads what changed", fault.exposures],
    ["blocked", "not covered", "could not be run or compared", fault.not_covered],
    [
      "pending",
      isCrash ? "predicted" : "unchanged",
      "predicted, and not observed",
      fault.predicted,
    ],
  ];
  return groups
    .map(([status, label, meaning, names]) => ({
      status,
      label,
      meaning,
      names: names.filter((name) => !taken.has(name) && taken.add(name)),
    }))
    .filter(({ names }) => names.length);
}

export function FaultView({ campaign, fault }: { campaign: Campaign; fault: Result }) {
  const params = useParams();
  const groups = useMemo(() => groupsOf(fault), [fault]);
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
      <Reach groups={groups} />
    </Stage>
  );
}

function Reach({ groups }: { groups: Group[] }) {
  const names = groups.flatMap((group) => group.names);
  const subgraph = useSubgraph(names.slice(0, MOST_CARDS));
  const marks = useMemo(() => {
    const cards = subgraph.data?.cards ?? [];
    return new Map<string, Mark>(
      cards.map(({ id, name }) => [id, groups.find(({ names }) => names.includes(name)) ?? {}]),
    );
  }, [subgraph.data, groups]);
  const hueOf = useMemo(
    () =>
      ({ id }: Card) =>
        hueOfStatus(marks.get(id)?.status ?? ""),
    [marks],
  );
  const gone = subgraph.data?.unknown ?? [];
  return (
    <>
      <Loaded query={subgraph} label="Drawing">
        {(scene) => (
          <CardGraph
            scene={scene}
            label="Predicted against observed"
            marks={marks}
            hueOf={hueOf}
            actions={ACTIONS}
            isStale={subgraph.isPlaceholderData}
          />
        )}
      </Loaded>
      <div className="graph-foot">
        <ul className="legend" aria-label="Legend">
          {groups.map(({ status, label, meaning }) => (
            <li key={label}>
              <Status value={status} label={label} /> <span className="muted">{meaning}</span>
            </li>
          ))}
        </ul>
        {names.length > MOST_CARDS && (
          <p>{count(names.length - MOST_CARDS, "more asset")} folded.</p>
        )}
        {gone.length > 0 && <p>Not in the graph: {some(gone)}.</p>}
      </div>
    </>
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
