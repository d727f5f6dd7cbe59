/** The runs that lineage events record, of an asset or behind an edge. */
import { useInfiniteQuery } from "@tanstack/react-query";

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
  if (!data) return error ? <Failed error={error} isInline /> : <Loading />;
  const runs = data.pages.flatMap((page) => page.runs);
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
          <Run key={at} run={run} asset={asset} source={source} />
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

function Run({ run, asset, source }: Ends & { run: Schemas["RecordedRun"] }) {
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
          ["Run", <span className="mono">{run.id}</span>],
        ]}
      />
    </li>
  );
}
