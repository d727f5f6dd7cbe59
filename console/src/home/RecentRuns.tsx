/** The newest runs, of Lineal's own plans and of the jobs that send events, on one list. */
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { answer, api, type Schemas } from "../api/client";
import { runHref } from "../recovery/queries";
import { kindOfWork, shownStatus, sizeOfWork } from "../recovery/wording";
import { assetHref } from "../shell/address";
import { Status } from "../ui/Status";
import { some, Time } from "../ui/words";

const MOST = 6;

/** `children` is shown if there are none. */
export function RecentRuns({
  runs,
  children,
}: {
  runs: Schemas["PastRun"][];
  children: ReactNode;
}) {
  const recorded = useQuery({
    queryKey: ["recorded-runs", "home"],
    queryFn: () =>
      answer(api.GET("/api/v1/recorded-runs", { params: { query: { limit: 2 * MOST } } })),
    refetchInterval: 5000,
  });
  const own = runs.map((run) => ({
    ...run,
    name: kindOfWork(run.kind),
    status: shownStatus(run),
    about: some(run.assets) || sizeOfWork(run),
    href: runHref(run),
  }));
  const others = (recorded.data?.runs ?? []).map((run) => {
    const asset = run.job ?? run.outputs[0]?.asset;
    return {
      ...run,
      name: run.actor,
      about: some(run.outputs.map(({ name }) => name)),
      href: asset && assetHref(asset, { tab: "runs" }),
    };
  });
  const newest = [...own, ...others]
    .sort((a, b) => Date.parse(b.started) - Date.parse(a.started))
    .slice(0, MOST);
  if (!newest.length) return recorded.isPending ? null : children;
  return (
    <ul className="rows recent">
      {newest.map(({ status, name, about, href, started }, at) => (
        <li key={at}>
          <Status value={status} />
          <span className="name">
            <a href={href}>
              <b>{name}</b>
            </a>{" "}
            <span className="muted">{about}</span>
          </span>
          <span className="aside">
            <Time at={started} />
          </span>
        </li>
      ))}
    </ul>
  );
}
