/** Earlier runs and plans. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";

import { answer, api } from "../api/client";
import { setParams, useChoice, useOffset } from "../shell/address";
import { Pager, Tabs } from "../ui/fields";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { some, Time } from "../ui/words";
import { planHref, runHref, useActivity } from "./queries";
import { kindOfWork, shownStatus, sizeOfWork } from "./wording";

const PAGE = 10;

interface Row {
  id: string;
  href: string;
  kind: string;
  status: string;
  stopped: boolean;
  assets: string[];
  steps: number;
  at: string;
}

export function Past() {
  const [tab] = useChoice("past", ["runs", "plans"]);
  const tabs = [
    ["runs", "Runs"],
    ["plans", "Plans"],
  ] as const;
  return (
    <div className="panel">
      <Tabs
        label="Earlier work"
        value={tab}
        options={tabs}
        onChange={(to) => setParams({ past: to === "runs" ? null : to, offset: null })}
      >
        {tab === "runs" ? <PastRuns none="Nothing has been run yet" /> : <PastPlans />}
      </Tabs>
    </div>
  );
}

export function PastRuns({ kind, none }: { kind?: "fuzz"; none: string }) {
  return (
    <Loaded query={useActivity(useOffset()[0], PAGE, kind)}>
      {({ runs, total }) => (
        <Rows
          rows={runs.map((run) => ({ ...run, id: run.run, href: runHref(run), at: run.started }))}
          total={total}
          none={none}
        />
      )}
    </Loaded>
  );
}

function PastPlans() {
  const [offset] = useOffset();
  const query = useQuery({
    queryKey: ["work", "plans", offset],
    queryFn: () => answer(api.GET("/api/v1/plans", { params: { query: { offset, limit: PAGE } } })),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ plans, total }) => (
        <Rows
          rows={plans.map((plan) => ({ ...plan, href: planHref(plan), at: plan.created }))}
          total={total}
          none="No plan has been made yet"
        />
      )}
    </Loaded>
  );
}

function Rows({ rows, total, none }: { rows: Row[]; total: number; none: string }) {
  const [offset, setOffset] = useOffset();
  if (!total) return <Empty icon={History} title={none} />;
  return (
    <>
      <ul className="rows past">
        {rows.map(({ id, href, kind, status, stopped, assets, steps, at }) => (
          <li key={id}>
            <div className="name">
              <a href={href}>
                <b>{kindOfWork(kind)}</b> <span className="mono">{id}</span>
              </a>
              <p className="muted">
                <Time at={at} />
                {" · "}
                {sizeOfWork({ kind, steps })}
                {assets.length > 0 &&
                  ` · ${some(assets.slice(0, 2))}${assets.length > 2 ? " and more" : ""}`}
              </p>
            </div>

            <Status value={shownStatus({ status, stopped })} />
          </li>
        ))}
      </ul>
      <Pager offset={offset} size={PAGE} total={total} onChange={setOffset} />
    </>
  );
}
