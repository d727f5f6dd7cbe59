/** An asset's runs, commits and changes of shape, on one timeline. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";

import { answer, api, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { Failed, Loading } from "../ui/states";
import { Status } from "../ui/Status";
import { Time } from "../ui/words";
import { Notes, Section } from "./Frame";

const MOST = 1000;

export function History({ asset }: { asset: string }) {
  const [limit, setLimit] = useState(20);
  const { data, error, isFetching } = useQuery({
    queryKey: ["work", "history", asset, limit],
    queryFn: () => answer(api.GET("/api/v1/history", { params: { query: { asset, limit } } })),
    placeholderData: keepPreviousData,
  });
  if (!data) return <Section>{error ? <Failed error={error} isInline /> : <Loading />}</Section>;
  return (
    <Section>
      <ol className="recorded" aria-label="History">
        {data.entries.map((entry, at) => (
          <Entry key={at} entry={entry} />
        ))}
      </ol>
      {data.truncated && limit < MOST && (
        <Button isBusy={isFetching} onClick={() => setLimit(Math.min(MOST, limit * 3))}>
          Earlier
        </Button>
      )}
      <Notes notes={data.notes} />
    </Section>
  );
}

function Entry({ entry }: { entry: Schemas["Entry"] }) {
  const { kind, run, commit } = entry;
  const facts = [entry.system, entry.person, kind !== "commit" && run?.host && `on ${run.host}`];
  return (
    <li className="stack tight">
      <p className="row">
        <Status value={entry.outcome ?? kind} label={kind} />
        <Time at={entry.time} isExact />
        {commit && <span className="mono muted">{commit.hash.slice(0, 10)}</span>}
      </p>
      <p className="said">{entry.summary}</p>
      {kind === "run" && run?.error && <p className="said muted">{run.error}</p>}
      <p className="muted name">{facts.filter(Boolean).join(" · ")}</p>
    </li>
  );
}
