/** The audit log: who did what, and when. */
import "./access.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ScrollText } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { PAGE, usePaging } from "../catalog/paging";
import { useViewState } from "../shell/viewState";
import { FilterField, Pager } from "../ui/fields";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, Time } from "../ui/words";

type Entry = Schemas["LogEntry"];

/** By the first word of an action, where its subject has a page. */
const PAGES: Record<string, string> = { plan: "/plans", policy: "/plans", run: "/runs" };

export default function LogPage() {
  const { offset, given, turnTo, type } = usePaging();
  const query = { match: given("q"), offset, limit: PAGE };
  const log = useQuery({
    queryKey: ["work", "log", query],
    queryFn: ({ signal }) => answer(api.GET("/api/v1/log", { params: { query }, signal })),
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  });
  useViewState("list", () => ({ total: log.data?.total, entries: log.data?.entries }));
  return (
    <Page title="Audit log" about="Who did what, newest first. Entries are only ever added.">
      <div className="row filters">
        <FilterField
          label="Filter by name, action or id"
          value={query.match ?? ""}
          onChange={type}
        />
        <span className="aside" role="status">
          {log.data && count(log.data.total, "entry", "entries")}
        </span>
      </div>
      <div className="panel">
        <Loaded query={log}>
          {({ entries, total }) =>
            entries.length ? (
              <>
                <Entries entries={entries} />
                <Pager offset={offset} size={PAGE} total={total} onChange={turnTo} />
              </>
            ) : (
              <Empty icon={ScrollText} title={query.match ? "No entry matches" : "Nothing yet"}>
                Tokens, sign-ins, refusals, plans, approvals and runs are recorded here.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Entries({ entries }: { entries: Entry[] }) {
  return (
    <table className="table audit-log">
      <thead>
        <tr>
          {["When", "Who", "Action", "Subject", "Detail"].map((name) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {entries.map(({ seq, at, actor, via, action, subject, detail }) => {
          const page = PAGES[action.split(".")[0]!];
          return (
            <tr key={seq}>
              <td className="muted">
                <Time at={at} isExact />
              </td>
              <td title={`Known by ${via}`}>{actor}</td>
              <td>{action === "refused" ? <Status value="failed" label={action} /> : action}</td>
              <td className="mono">
                {page ? <a href={`${page}/${subject}`}>{subject}</a> : subject}
              </td>
              <td className="muted">{detail}</td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
