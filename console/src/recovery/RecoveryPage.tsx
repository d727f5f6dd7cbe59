/** Where a recovery or a drill starts: the damage, the order for a plan, snapshots and the past. */
import { useMutation } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { useState } from "react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache } from "../api/client";
import { go, useChoice, useParams } from "../shell/address";
import { Segmented } from "../ui/fields";
import { Page, Panel } from "../ui/Page";
import { Notice } from "../ui/states";
import { count } from "../ui/words";
import { Damage } from "./Damage";
import { Past } from "./Past";
import { planHref } from "./queries";
import { Refusal, Warnings } from "./remarks";
import { AssetsParam, Setting, TargetSetting, TextParam } from "./settings";
import { Snapshots } from "./Snapshots";

export default function RecoveryPage() {
  return (
    <Page
      title="Recovery"
      about="Restore what was lost, rebuild what is made from it in order, and check each step."
    >
      <div className="work-columns">
        <div className="stack">
          <Order />
          <Past />
        </div>
        <div className="stack">
          <Damage />
          <Snapshots />
        </div>
      </div>
    </Page>
  );
}

function Order() {
  const params = useParams();
  const [mode, setMode] = useChoice("as", ["recovery", "drill"]);
  const isDrill = mode === "drill";
  const [hasOptions] = useState(
    ["empty", "skip", "keep", "target"].some((name) => params.has(name)),
  );
  const assets = params.getAll("asset");
  const order = {
    assets,
    snapshot: params.get("snapshot"),
    target: params.get("target"),
    allow_empty: params.getAll("empty"),
    skip_checks: (params.get("skip") ?? "")
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
  };
  const planning = useMutation({
    mutationFn: () =>
      isDrill
        ? answer(api.POST("/api/v1/drill", { body: order }))
        : answer(api.POST("/api/v1/recover", { body: { ...order, keep: params.getAll("keep") } })),
    onSuccess: (made) =>
      "kind" in made && cache.removeQueries({ queryKey: ["work", "plan", made.plan] }),
  });
  const submit = () =>
    planning.mutate(undefined, { onSuccess: (made) => "kind" in made && go(planHref(made)) });
  const otherwise = isDrill
    ? "With none, it loses every table."
    : "With none, Lineal finds them, and runs every check.";
  const modes = [
    ["recovery", "Recover"],
    ["drill", "Rehearse as a drill"],
  ] as const;
  return (
    <Panel
      title="Make a plan"
      actions={<Segmented label="Kind of plan" value={mode} options={modes} onChange={setMode} />}
    >
      <Setting name={isDrill ? "Assets to lose, on a copy" : "Damaged assets"} about={otherwise}>
        <AssetsParam param="asset" label="Add an asset" />
      </Setting>
      <details className="more-settings" open={hasOptions}>
        <summary>More options</summary>
        <Setting name="May be empty" about="Tables for which no rows is right.">
          <AssetsParam param="empty" label="Add a table that may be empty" />
        </Setting>
        {!isDrill && (
          <Setting name="Keep history" about="History downstream that is not to be restored.">
            <AssetsParam param="keep" label="Add a table to keep" />
          </Setting>
        )}
        <Setting name="Skip checks" about="Their names, with commas between.">
          <TextParam param="skip" label="Checks to skip" />
        </Setting>
        <TargetSetting />
      </details>
      <div className="work-submit stack">
        <Refusal error={planning.error} />
        {planning.data && !("kind" in planning.data) && (
          <>
            <Notice>
              <p role="status">
                <b>No damage was found.</b> No table is missing, emptied, changed in its columns or
                failing a check. If one holds wrong rows all the same, add it above.
              </p>
            </Notice>
            <Warnings warnings={planning.data.warnings} />
          </>
        )}
        <div className="row">
          <RoleButton
            needs="operator"
            look="primary"
            icon={ArrowRight}
            isBusy={planning.isPending}
            onClick={submit}
          >
            {isDrill
              ? "Plan the drill"
              : assets.length
                ? `Plan the recovery of ${count(assets.length, "asset")}`
                : "Find the damage and plan"}
          </RoleButton>
          <span className="muted">
            {isDrill ? "A drill changes nothing real." : "Nothing runs until you approve it."}
          </span>
        </div>
      </div>
    </Panel>
  );
}
