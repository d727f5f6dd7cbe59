/** What the scans could not work out. */
import "./catalog.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { CircleCheck, SearchX } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { useViewState } from "../shell/viewState";
import { AssetLink } from "../ui/AssetName";
import { FilterField, Pager } from "../ui/fields";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { count, place, Prose } from "../ui/words";
import { PAGE, usePaging } from "./paging";
import { TallyFilter } from "./TallyFilter";

export function useFindings(query: {
  pattern?: string;
  code?: string;
  offset?: number;
  limit: number;
}) {
  return useQuery({
    queryKey: ["graph", "findings", query],
    queryFn: ({ signal }) =>
      answer(api.GET("/api/console/findings", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
}

export default function FindingsPage() {
  const { offset, given, turnTo, filter, type } = usePaging();
  const found = useFindings({ pattern: given("q"), code: given("code"), offset, limit: PAGE });
  useViewState("list", () => ({ total: found.data?.total, findings: found.data?.findings }));
  return (
    <Page
      title="Findings"
      about="What a scan could not work out, and did not guess. Lineage may be missing there."
    >
      <div className="row filters">
        <FilterField label="Filter by file or message" value={given("q") ?? ""} onChange={type} />
        <TallyFilter
          label="Code"
          tallies={found.data?.codes}
          value={given("code")}
          onChange={(code) => filter({ code })}
        />
        <span className="aside" role="status">
          {found.data && count(found.data.total, "finding")}
        </span>
      </div>
      <div className="panel">
        <Loaded query={found}>
          {({ findings, total }) => (
            <>
              <FindingList
                findings={findings}
                isFiltered={!!(given("q") ?? given("code") ?? offset)}
              />
              <Pager offset={offset} size={PAGE} total={total} onChange={turnTo} />
            </>
          )}
        </Loaded>
      </div>
    </Page>
  );
}

export function FindingList({
  findings,
  isFiltered,
}: {
  findings: Schemas["NamedFinding"][];
  isFiltered?: boolean;
}) {
  if (!findings.length) {
    return isFiltered ? (
      <Empty icon={SearchX} title="No finding matches" />
    ) : (
      <Empty icon={CircleCheck} title="Everything was understood">
        The scans left nothing unresolved.
      </Empty>
    );
  }
  return (
    <ul className="rows findings">
      {findings.map((finding, at) => (
        <li key={at}>
          <p className="name">
            <Prose text={finding.message} />
          </p>
          <div className="row">
            <span className="chip">{finding.code}</span>
            {finding.file && <span className="mono muted name">{place(finding)}</span>}
            {finding.asset && finding.name && finding.name !== finding.file && (
              <AssetLink asset={{ id: finding.asset, name: finding.name }} />
            )}
          </div>
        </li>
      ))}
    </ul>
  );
}
