/** The likely root causes of trouble in an asset, the likeliest first. */
import { useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "../api/client";
import { useCondition } from "../api/work";
import { AssetLink } from "../ui/AssetName";
import { Failed, Loading } from "../ui/states";
import { Status } from "../ui/Status";
import { number, sentence, Time } from "../ui/words";
import { Notes, Section } from "./Frame";

export function Why({ asset }: { asset: string }) {
  const looked = useCondition().data?.at;
  const { data, error } = useQuery({
    queryKey: ["work", "why", asset, looked],
    queryFn: () => answer(api.GET("/api/console/why", { params: { query: { asset } } })),
    placeholderData: (earlier) => earlier,
  });
  if (!data) return <Section>{error ? <Failed error={error} isInline /> : <Loading />}</Section>;
  const isPlain = data.causes.some(({ score }) => score >= 0.5);
  return (
    <Section title={isPlain ? "Likely causes" : "Nothing is plainly wrong"}>
      <ol className="recorded" aria-label="Likely causes">
        {data.causes.map((cause, at) => (
          <Cause key={at} cause={cause} />
        ))}
      </ol>
      <Notes
        notes={[`Examined: this asset and ${number(data.examined - 1)} upstream.`, ...data.notes]}
      />
    </Section>
  );
}

function Cause({ cause }: { cause: Schemas["Cause"] }) {
  const evidence = [
    ...cause.evidence,
    ...(cause.follows ? [`it may follow from ${cause.follows}`] : []),
  ];
  return (
    <li className="stack tight">
      <p className="row">
        <Status
          value={cause.score >= 0.5 ? "damaged" : "warned"}
          label={cause.kind === "missing" ? "no data" : cause.kind.replace("_", " ")}
        />
        <Time at={cause.time} isExact />
      </p>
      <AssetLink asset={{ id: cause.id, name: cause.asset }} />
      <p className="said">{sentence(cause.summary)}</p>
      <p className="muted name">{[cause.system, cause.person].filter(Boolean).join(" · ")}</p>
      <ul className="evidence muted">
        {evidence.map((line, at) => (
          <li key={at}>{line}</li>
        ))}
      </ul>
    </li>
  );
}
