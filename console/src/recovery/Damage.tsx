/** What a look at the warehouse has found. */
import "./work.css";

import { useMutation } from "@tanstack/react-query";
import { CircleCheck, EyeOff, ListChecks } from "lucide-react";
import type { ReactNode } from "react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache, type Schemas } from "../api/client";
import { CONDITION, useCondition } from "../api/work";
import { AssetLink } from "../ui/AssetName";
import { Few } from "../ui/Few";
import { Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { number, Prose, sentence, Time } from "../ui/words";
import { Refusal, Said, Warnings } from "./remarks";

/** `action` is offered when something is damaged. */
export function Damage({ action }: { action?: ReactNode }) {
  const condition = useCondition({ isAbout: true });
  const assets = condition.data?.assets ?? [];
  const damaged = assets.filter(({ state }) => state === "damaged").length;
  const checking = useMutation({
    mutationFn: () => answer(api.POST("/api/console/condition")),
    onSuccess: (found) => cache.setQueryData(CONDITION, found),
  });
  const check = (
    <RoleButton
      needs="operator"
      icon={ListChecks}
      isBusy={checking.isPending}
      onClick={() => checking.mutate()}
    >
      Run checks
    </RoleButton>
  );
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
          {check}
          {damaged > 0 && action}
        </>
      }
    >
      {checking.error && (
        <div className="padded">
          <Refusal error={checking.error} />
        </div>
      )}
      <Loaded query={condition} label="Looking at the warehouse">
        {(found) => <Found condition={found} />}
      </Loaded>
    </Panel>
  );
}

function Found({
  condition: { looked, at, why_not, assets, doubts },
}: {
  condition: Schemas["Condition"];
}) {
  const remarks = why_not && assets.length ? [why_not, ...doubts] : doubts;
  return (
    <>
      {assets.length ? (
        <Few all={assets} first={6} className="rows damage-list">
          {(asset) => (
            <>
              <Status value={asset.state} />
              <div className="name">
                <AssetLink asset={asset} />
                <p className="muted">
                  <Prose text={sentence(asset.reason)} />
                </p>
              </div>
            </>
          )}
        </Few>
      ) : why_not ? (
        <Empty icon={EyeOff} title="The tables were not looked at">
          <Said text={why_not} />
        </Empty>
      ) : (
        <Empty
          icon={CircleCheck}
          title={looked === "checks" ? "No damage was found" : "No damage was found without checks"}
        >
          No table is missing, emptied or changed in its columns
          {looked === "checks" && ", and no check fails"}.
        </Empty>
      )}
      {remarks.length > 0 && (
        <div className="padded">
          <Warnings warnings={remarks} />
        </div>
      )}
      {looked !== "no" && at && (
        <p className="work-foot muted" role="status">
          {looked === "checks" ? "Checks were run " : "Looked, without checks, "}
          <Time at={at} />.
          {looked !== "checks" &&
            " A table that fails a check, even one that a plan has found, shows here only after “Run checks”."}
        </p>
      )}
    </>
  );
}
