/** All that is known of the edge between two assets. */
import { useQuery } from "@tanstack/react-query";
import { Spline, Unlink } from "lucide-react";

import { answer, api } from "../api/client";
import { AssetLink } from "../ui/AssetName";

import { Facts } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { place } from "../ui/words";
import { Flows } from "./Flows";
import { Frame, Section } from "./Frame";
import { Listing } from "./Listing";
import { RecordedRuns } from "./RecordedRuns";

const PROVENANCES = {
  parsed: "parsed: in scanned code",
  observed: "observed: in recorded lineage",
  both: "both: parsed in scanned code, and observed in recorded lineage",
};
const TRACES = {
  columns: "all known",
  star: "some pass through a * under their own names",
  table: "not all known: any may reach any",
};

export function EdgeInspector({
  source,
  target,
  onClose,
}: {
  source: string;
  target: string;
  onClose: () => void;
}) {
  const query = useQuery({
    queryKey: ["graph", "link", source, target],
    queryFn: () => answer(api.GET("/api/console/link", { params: { query: { source, target } } })),
  });
  const head = (
    <>
      <h2>
        <Spline aria-hidden /> Edge
      </h2>
      {query.data && (
        <Facts
          facts={[
            ["From", <AssetLink asset={query.data.source} />],
            ["To", <AssetLink asset={query.data.target} />],
          ]}
        />
      )}
    </>
  );
  return (
    <Frame head={head} onClose={onClose}>
      <Loaded query={query}>
        {({ edges, columns, sql }) =>
          !edges.length && !columns.length ? (
            <Empty icon={Unlink} title="No edge joins these two">
              A scan may have removed it.
            </Empty>
          ) : (
            <div
              key={`${source} ${target}`}
              className="tab-panel edge-details"
              tabIndex={0}
              role="group"
              aria-label="About this edge"
            >
              {edges.map((edge, at) => (
                <Section key={at}>
                  <Facts
                    facts={[
                      ["Kind", edge.kind],
                      ["Moved by", edge.via && <AssetLink asset={edge.via} />],
                      ["Source", edge.file && <span className="mono">{place(edge)}</span>],
                      [
                        "Known as",
                        edge.basis === "reported"
                          ? "observed: in the SQL of lineage events"
                          : PROVENANCES[edge.provenance],
                      ],
                      [
                        "Seen in",
                        edge.observed_via.length > 0 && (
                          <span className="stack tight">
                            {edge.observed_via.map((via) => (
                              <AssetLink key={via.id} asset={via} />
                            ))}
                          </span>
                        ),
                      ],
                      ["Columns", edge.kind === "feeds" && TRACES[edge.traced]],
                    ]}
                  />
                </Section>
              ))}
              <Section title="Runs behind it">
                <RecordedRuns asset={target} source={source} />
              </Section>
              {columns.length > 0 && (
                <Section title="Columns">
                  <Flows flows={columns} />
                </Section>
              )}
              {sql && (
                <Section title="SQL">
                  <Listing title="The SQL of this edge" sql={sql} />
                </Section>
              )}
            </div>
          )
        }
      </Loaded>
    </Frame>
  );
}
