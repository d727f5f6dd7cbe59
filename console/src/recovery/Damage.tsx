/** What a look at the warehouse has found. */
import { useMutation } from "@tanstack/react-query";
import { CircleCheck, EyeOff, ListChecks } from "lucide-react";

import { answer, api, cache, type Schemas } from "../api/client";
import { CONDITION, useCondition } from "../api/work";
import { AssetLink } from "../ui/AssetName";
import { Button } from "../ui/Button";
import { Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { Time } from "../ui/words";
import { Few, Refusal, Said, Warnings } from "./parts";
import { sentence } from "./wording";

export function Damage() {
  const checking = useMutation({
    mutationFn: () => answer(api.POST("/api/console/condition")),
    onSuccess: (found) => cache.setQueryData(CONDITION, found),
  });
  const check = (
    <Button icon={ListChecks} isBusy={checking.isPending} onClick={() => checking.mutate()}>
      Run every check
    </Button>
  );
  return (
    <Panel title="Damage" actions={check}>
      {checking.error && (
        <div className="padded">
          <Refusal error={checking.error} />
        </div>
      )}
      <Loaded query={useCondition()} label="Looking at the warehouse">
        {(condition) => <Found condition={condition} />}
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
              <div className="name">
                <AssetLink asset={asset} />
                <p className="muted">{sentence(asset.reason)}</p>
              </div>
              <Status value={asset.state} />
            </>
          )}
        </Few>
      ) : why_not ? (
        <Empty icon={EyeOff} title="The tables were not looked at">
          <Said text={why_not} />
        </Empty>
      ) : (
        <Empty icon={CircleCheck} title="No damage was found">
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
        </p>
      )}
    </>
  );
}
