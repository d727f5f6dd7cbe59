/** Campaigns: the order for one and the earlier ones, or the plan or run that the address names. */
import "./fuzz.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowRight } from "lucide-react";
import { useState } from "react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache } from "../api/client";
import { useCondition } from "../api/work";
import { PastRuns } from "../recovery/Past";
import { planHref, useActivity } from "../recovery/queries";
import { Refusal } from "../recovery/remarks";
import { AssetsParam, Setting, TargetSetting, TextParam } from "../recovery/settings";
import { go, href, setParams, useParams } from "../shell/address";
import { Page, Panel } from "../ui/Page";
import { Loaded, Notice } from "../ui/states";
import { some } from "../ui/words";
import { CampaignPlan } from "./CampaignPlan";
import { CampaignRun } from "./CampaignRun";
import { kindOfFault } from "./faults";
import { Scores } from "./Scores";

export default function FuzzPage() {
  const params = useParams();
  const [plan, run] = [params.get("plan"), params.get("run")];
  if (run) return <CampaignRun key={run} id={run} />;
  if (plan) return <CampaignPlan key={plan} id={plan} />;
  return <Campaigns />;
}

function Campaigns() {
  const damaged = useCondition().data?.assets.filter(({ state }) => state === "damaged") ?? [];
  return (
    <Page
      title="Fuzz"
      about="Put faults into a copy of the data, one at a time, and see which of them your tests would notice."
    >
      {damaged.length > 0 && (
        <Notice tone="warn">
          There is damage, in {some(damaged.map(({ name }) => name))}. A campaign goes by the data
          as it is, so <a href="/recovery">recover first</a>.
        </Notice>
      )}
      <div className="work-columns">
        <Order />
        <div className="stack">
          <Last />
          <Panel title="Earlier campaigns">
            <PastRuns kind="fuzz" none="No campaign has been run yet" />
          </Panel>
        </div>
      </div>
    </Page>
  );
}

function Last() {
  const campaign = useActivity(0, 1, "fuzz").data?.campaign;
  return (
    campaign && (
      <Panel
        title="The last score"
        actions={<a href={href("/fuzz", { run: campaign.run })}>Open its result</a>}
      >
        <Scores {...campaign} />
      </Panel>
    )
  );
}

function Order() {
  const params = useParams();
  const [hasOptions] = useState(
    ["kind", "seed", "sample", "min", "target"].some((name) => params.has(name)),
  );
  const numeric = (name: string) => (params.get(name) ? Number(params.get(name)) : undefined);
  const planning = useMutation({
    mutationFn: () => {
      const body = {
        select: params.getAll("asset"),
        faults: params.getAll("kind"),
        max_faults: numeric("max"),
        write_tests: params.has("write"),
        seed: numeric("seed"),
        sample: numeric("sample"),
        min_score: numeric("min"),
        target: params.get("target"),
      };
      return answer(api.POST("/api/v1/fuzz", { body }));
    },
    onSuccess: ({ plan }) => cache.removeQueries({ queryKey: ["work", "plan", plan] }),
  });
  return (
    <Panel title="Plan a campaign">
      <form
        onSubmit={(event) => {
          event.preventDefault();
          planning.mutate(undefined, { onSuccess: (plan) => go(planHref(plan)) });
        }}
      >
        <Setting
          name="Assets"
          about="Only faults in these, or upstream of them. With none, every source."
        >
          <AssetsParam param="asset" label="Add an asset" />
        </Setting>
        <Setting name="Most faults" about="The most critical come first.">
          <TextParam param="max" label="Most faults" type="number" min={1} placeholder="1,000" />
        </Setting>
        <Setting name="New tests" about="They are shown in any case.">
          <label>
            <input
              type="checkbox"
              checked={params.has("write")}
              onChange={(event) =>
                setParams({ write: event.target.checked ? "1" : null }, { replace: true })
              }
            />
            Write them to the project
          </label>
        </Setting>
        <details className="more-settings" open={hasOptions}>
          <summary>More options</summary>
          <Setting name="Kinds of fault" about="With none, every kind that applies.">
            <Kinds />
          </Setting>
          <Setting name="Seed" about="Another gives other rows and sizes.">
            <TextParam param="seed" label="Seed" type="number" placeholder="0" />
          </Setting>
          <Setting name="Sample" about="The most rows to keep of a table.">
            <TextParam param="sample" label="Sample" type="number" min={1} placeholder="All" />
          </Setting>
          <Setting name="Least score" about="A percentage to hold the result to.">
            <TextParam
              param="min"
              label="Least score"
              type="number"
              min={0}
              max={100}
              placeholder="None"
            />
          </Setting>
          <TargetSetting />
        </details>
        <div className="work-submit stack">
          <Refusal error={planning.error} />
          <div className="row">
            <RoleButton
              needs="operator"
              type="submit"
              look="primary"
              icon={ArrowRight}
              isBusy={planning.isPending}
            >
              Plan the campaign
            </RoleButton>
            <span className="muted" role="status">
              {planning.isPending
                ? "Copying the database, and profiling its sources…"
                : "The database is only read."}
            </span>
          </div>
        </div>
      </form>
    </Panel>
  );
}

function Kinds() {
  const chosen = useParams().getAll("kind");
  const query = useQuery({
    queryKey: ["fault kinds"],
    queryFn: () => answer(api.GET("/api/console/fault-kinds")),
    staleTime: Infinity,
  });
  const toggle = (kind: string) =>
    setParams(
      { kind: chosen.includes(kind) ? chosen.filter((one) => one !== kind) : [...chosen, kind] },
      { replace: true },
    );
  return (
    <Loaded query={query}>
      {({ kinds }) => (
        <div className="fault-kinds">
          {kinds.map((kind) => (
            <label key={kind}>
              <input
                type="checkbox"
                checked={chosen.includes(kind)}
                onChange={() => toggle(kind)}
              />
              {kindOfFault(kind)}
            </label>
          ))}
        </div>
      )}
    </Loaded>
  );
}
