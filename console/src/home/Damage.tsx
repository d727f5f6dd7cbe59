/** What is damaged, and how closely that was looked for. */
import { useMutation } from "@tanstack/react-query";
import { CircleCheck, CircleHelp, LifeBuoy, ListChecks } from "lucide-react";

import { answer, api, cache, type Schemas } from "../api/client";
import { CONDITION, useCondition } from "../api/work";
import { href } from "../shell/address";
import { AssetLink } from "../ui/AssetName";
import { Button, LinkButton } from "../ui/Button";
import { Panel } from "../ui/Page";
import { Empty, Failed, Loaded, Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { count, number, Prose, Time } from "../ui/words";

const MOST_LISTED = 7;

export function Damage() {
  const condition = useCondition();
  const look = useMutation({
    mutationFn: () => answer(api.POST("/api/console/condition")),
    onSuccess: (found) => cache.setQueryData(CONDITION, found),
  });
  const { assets = [], looked = "no" } = condition.data ?? {};
  const damaged = assets.filter(({ state }) => state === "damaged").length;
  return (
    <Panel
      title={
        <>
          Damage
          {damaged > 0 && <Status value="damaged" label={`${number(damaged)} damaged`} />}
          {assets.length > damaged && (
            <Status value="affected" label={`${number(assets.length - damaged)} affected`} />
          )}
        </>
      }
      actions={
        <>
          <Button icon={ListChecks} isBusy={look.isPending} onClick={() => look.mutate()}>
            Run checks
          </Button>
          {damaged > 0 && looked !== "no" && (
            <LinkButton look="primary" icon={LifeBuoy} href="/recovery">
              Recover
            </LinkButton>
          )}
        </>
      }
    >
      {look.error && (
        <div className="padded">
          <Failed error={look.error} isInline />
        </div>
      )}
      <Loaded query={condition} label="Looking at the tables">
        {(found) => (
          <>
            {found.assets.length ? <Ailments {...found} /> : <NoneFound {...found} />}
            {found.doubts.length > 0 && (
              <div className="stack padded">
                {found.doubts.map((doubt) => (
                  <Notice key={doubt} tone="warn">
                    <Prose text={doubt} />
                  </Notice>
                ))}
              </div>
            )}
          </>
        )}
      </Loaded>
    </Panel>
  );
}

function Ailments({ assets, why_not }: Schemas["Condition"]) {
  const causesFirst = assets.toSorted((a, b) => b.state.localeCompare(a.state));
  const more = assets.length - MOST_LISTED;
  return (
    <ul className="rows ailments">
      {causesFirst.slice(0, MOST_LISTED).map((asset) => (
        <li key={asset.id}>
          <Status value={asset.state} />
          <AssetLink asset={asset} />
          <span className="muted name">{asset.reason}</span>
        </li>
      ))}
      {more > 0 && (
        <li>
          <a href={href("/estate", { colour: "health" })}>
            {count(more, "more asset")}, on the estate
          </a>
        </li>
      )}
      {why_not && (
        <li className="muted">
          <p className="name">
            <Prose text={why_not} />
          </p>
        </li>
      )}
    </ul>
  );
}

function NoneFound({ looked, at, why_not }: Schemas["Condition"]) {
  if (looked === "no") {
    return (
      <Empty icon={CircleHelp} title="The tables were not looked at">
        <Prose text={why_not ?? ""} /> No event tells of a failed run.
      </Empty>
    );
  }
  return (
    <Empty
      icon={CircleCheck}
      title={looked === "checks" ? "Nothing is damaged" : "No table is missing, emptied or changed"}
    >
      {looked === "checks" ? "The checks ran " : "Their checks have not been run. Looked "}
      {at && <Time at={at} />}.
    </Empty>
  );
}
