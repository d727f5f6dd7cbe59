/** The snapshots: take one, and choose the one that a plan goes by. */
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Camera, DatabaseBackup } from "lucide-react";
import type { ReactNode } from "react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, type Schemas } from "../api/client";
import { setParams, useOffset, useParams } from "../shell/address";
import { Pager } from "../ui/fields";
import { Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, Time } from "../ui/words";
import { refreshWork } from "./queries";
import { Refusal, Warnings } from "./remarks";

const PAGE = 5;

export function Snapshots() {
  const [offset, setOffset] = useOffset("snapshots");
  const query = useQuery({
    queryKey: ["work", "snapshots", offset],
    queryFn: () =>
      answer(api.GET("/api/v1/snapshots", { params: { query: { offset, limit: PAGE } } })),
    placeholderData: keepPreviousData,
  });
  const taking = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/snapshots", { body: {} })),
    onSuccess: refreshWork,
  });
  const warnings = [
    ...(taking.data ? remarksOn(taking.data) : []),
    ...(query.data?.warnings ?? []),
  ];
  const take = (
    <RoleButton
      needs="operator"
      icon={Camera}
      isBusy={taking.isPending}
      onClick={() => taking.mutate()}
    >
      Take a snapshot
    </RoleButton>
  );
  return (
    <Panel title="Snapshots" actions={take}>
      {(taking.error || warnings.length > 0) && (
        <div className="padded stack">
          <Refusal error={taking.error} />
          <Warnings warnings={warnings} />
        </div>
      )}
      <Loaded query={query}>
        {({ snapshots, total }) =>
          total ? (
            <>
              <div className="snapshot-list" role="radiogroup" aria-label="The snapshot to go by">
                <Choice id="">
                  <span className="name">Go by the newest healthy one</span>
                </Choice>
                {snapshots.map(({ id, taken, healthy, tables }) => (
                  <Choice key={id} id={id}>
                    <span className="name">
                      <Time at={taken} isExact />
                      <span className="muted">
                        {count(tables.length, "table")},{" "}
                        {tables.filter(({ backup }) => backup).length} backed up
                      </span>
                    </span>
                    <Status
                      value={healthy ? "sound" : "failed"}
                      label={healthy ? "healthy" : "unhealthy"}
                    />
                  </Choice>
                ))}
              </div>
              <Pager offset={offset} size={PAGE} total={total} onChange={setOffset} />
            </>
          ) : (
            <Empty icon={DatabaseBackup} title="There is no snapshot">
              A table that no code builds can only come back from a backup. Take a snapshot while
              all is well.
            </Empty>
          )
        }
      </Loaded>
    </Panel>
  );
}

function Choice({ id, children }: { id: string; children: ReactNode }) {
  const chosen = useParams().get("snapshot") ?? "";
  return (
    <label>
      <input
        type="radio"
        name="snapshot"
        checked={id === chosen}
        onChange={() => setParams({ snapshot: id }, { replace: true })}
      />
      {children}
    </label>
  );
}

function remarksOn({ healthy, tables, warnings }: Schemas["Snapshot"]): string[] {
  const failures = tables.flatMap(({ asset, checks }) =>
    checks
      .filter(({ status }) => status === "failed")
      .map(({ name, message }) => `${asset} fails ${name}: ${message}`),
  );
  return healthy
    ? warnings
    : [
        "The new snapshot is unhealthy, so a plan uses it only if you choose it.",
        ...failures,
        ...warnings,
      ];
}
