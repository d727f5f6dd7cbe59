/** The runs of an asset or behind an edge: those that lineage events record, and recoveries. */
import { useInfiniteQuery, useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { Facts } from "../ui/Page";
import { Failed, Loading } from "../ui/states";
import { Status } from "../ui/Status";
import { duration, number, Time } from "../ui/words";

interface Ends {
  asset: string;
  source?: string;
}

export function RecordedRuns({ asset, source }: Ends) {
  const { data, error, hasNextPage, fetchNextPage, isFetchingNextPage } = useInfiniteQuery({
    queryKey: ["recorded-runs", asset, source],
    queryFn: ({ pageParam: offset }) =>
      answer(
        api.GET("/api/v1/recorded-runs", {
          params: { query: { asset, source, offset, limit: 10 } },
        }),
      ),
    initialPageParam: 0,
    getNextPageParam: (page) => page.next_offset,
  });
  const own = useQuery({
    queryKey: ["work", "mendings", asset],
    queryFn: () => answer(api.GET("/api/console/mendings", { params: { query: { asset } } })),
  });
  if (!data || own.isPending) return error ? <Failed error={error} isInline /> : <Loading />;
  const runs = [...(own.data ?? []), ...data.pages.flatMap((page) => page.runs)].sort(
    (a, b) => Date.parse(b.started) - Date.parse(a.started),
  );
  if (!runs.length) {
    return (
      <p className="muted">
        No run is recorded. Runs come from recoveries, and from jobs that send OpenLineage events:{" "}
        <code>OPENLINEAGE_URL={location.origin}</code>
      </p>
    );
  }
  return (
    <>
      <ol className="recorded" aria-label="Recorded runs">
        {runs.map((run, at) => (
          <Run key={at} isOwn={!!own.data?.includes(run)} run={run} asset={asset} source={source} />
        ))}
      </ol>
      {hasNextPage && (
        <Button isBusy={isFetchingNextPage} onClick={() => void fetchNextPage()}>
          Earlier runs
        </Button>
      )}
    </>
  );
}

function Run({
  run,
  asset,
  source,
  isOwn,
}: Ends & { run: Schemas["RecordedRun"]; isOwn: boolean }) {
  const written = run.outputs.find((use) => use.asset === asset);
  const read = run.inputs.find((use) => use.asset === (source ?? asset));
  const seconds = run.ended ? (Date.parse(run.ended) - Date.parse(run.started)) / 1000 : 0;
  const rows = (written ?? read)?.rows;
  const failed = [read, written].flatMap(
    (use) => use?.assertions.filter(({ success }) => !success) ?? [],
  );
  return (
    <li className="stack tight">
      <p className="row">
        <Status value={run.status} />
        <Time at={run.started} isExact />
        {seconds > 0 && <span className="muted">{duration(seconds)}</span>}
      </p>
      <Facts
        facts={[
          ["Actor", run.actor],
          ["Operation", run.operation ?? written?.change ?? (written ? "write" : read && "read")],
          [
            "Read",
            !read &&
              run.inputs
                .map(({ name, snapshot }) => (snapshot ? `${name} at ${snapshot}` : name))
                .join(", "),
          ],
          ["Snapshot read", read?.snapshot],
          ["Snapshot written", written?.snapshot],
          ["Commit cursor", run.commit_seq],
          ["Rows", rows != null && number(rows)],
          ["Failed", failed.map(({ name }) => name).join(", ")],
          ["Error", run.error && <span className="said">{run.error}</span>],
          [
            "Run",
            <span className="mono">
              {isOwn ? <a href={`/runs/${run.id}`}>{run.id}</a> : run.id}
            </span>,
          ],
        ]}
      />
    </li>
  );
}
