/** The workspace at a glance. */
import "./home.css";

import { Bug, History, LifeBuoy, Waypoints } from "lucide-react";

import type { Schemas } from "../api/client";
import { useOverview } from "../api/graph";
import { useCondition } from "../api/work";
import { FindingList, useFindings } from "../catalog/FindingsPage";
import { Scores } from "../fuzz/Scores";
import { Damage } from "../recovery/Damage";
import { runHref, useActivity } from "../recovery/queries";
import { href } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { AssetLink, KindIcon } from "../ui/AssetName";
import { LinkButton } from "../ui/Button";
import { kindName } from "../ui/kinds";
import { Page, Panel } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { count, number, Time } from "../ui/words";
import { NothingHere } from "./NothingHere";
import { RecentRuns } from "./RecentRuns";
import { ScanButton } from "./ScanButton";

export default function HomePage() {
  const overview = useOverview();
  return (
    <Loaded query={overview}>
      {(found) =>
        found.assets || found.findings ? <Home {...found} /> : <NothingHere title="Home" />
      }
    </Loaded>
  );
}

function Home(overview: Schemas["Overview"]) {
  const { name, root, assets, edges, checks, columns, owners, sources } = overview;
  const activity = useActivity(0, 6);
  const findings = useFindings({ limit: 4 });
  const damage = useCondition().data?.assets;
  useViewState("home", () => ({
    ...{ assets, edges, checks, columns, damage, findings: overview.findings },
    runs: activity.data?.runs.map(({ run, status }) => ({ run, status })),
    score: activity.data?.campaign?.score ?? null,
  }));
  const figures = {
    Assets: assets,
    Columns: columns,
    Edges: edges,
    Checks: checks,
    Owners: owners.length,
  };
  return (
    <Page
      title={name}
      about={root}
      actions={
        <>
          {sources.length > 0 && <ScanButton name="Scan again" />}
          <LinkButton icon={Waypoints} href="/estate">
            See the estate
          </LinkButton>
        </>
      }
    >
      <dl className="panel figures">
        {Object.entries(figures).map(([name, value]) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd>{number(value)}</dd>
          </div>
        ))}
      </dl>
      <div className="home">
        <div className="stack">
          <Damage
            action={
              <LinkButton look="primary" icon={LifeBuoy} href="/recovery">
                Recover
              </LinkButton>
            }
          />
          <Panel title="Recent runs">
            <Loaded query={activity}>
              {({ runs }) => (
                <RecentRuns runs={runs}>
                  <Empty icon={History} title="Nothing has run yet">
                    Recoveries, drills, campaigns and the jobs that send events are listed here.
                  </Empty>
                </RecentRuns>
              )}
            </Loaded>
          </Panel>
          <Panel
            title="Unresolved findings"
            actions={
              overview.findings > 0 && <a href="/findings">All {number(overview.findings)}</a>
            }
          >
            <Loaded query={findings}>{(found) => <FindingList findings={found.findings} />}</Loaded>
          </Panel>
        </div>
        <div className="stack">
          <Panel title="Last fuzz score">
            <Loaded query={activity}>{({ campaign }) => <LastScore campaign={campaign} />}</Loaded>
          </Panel>
          <Contents {...overview} />
        </div>
      </div>
    </Page>
  );
}

function LastScore({ campaign }: Pick<Schemas["Activity"], "campaign">) {
  if (!campaign) {
    return (
      <Empty
        icon={Bug}
        title="No campaign has run"
        action={<LinkButton href="/fuzz">Start one</LinkButton>}
      >
        It makes faults in a copy of the data, to find those that no test notices.
      </Empty>
    );
  }
  return (
    <div>
      <Scores score={campaign.score} improved={campaign.improved} />
      <p className="work-foot muted">
        <a href={runHref({ ...campaign, kind: "fuzz" })}>{count(campaign.faults, "fault")}</a>,{" "}
        <Time at={campaign.ended} />
      </p>
    </div>
  );
}

function Contents({ kinds, systems, hubs }: Schemas["Overview"]) {
  return (
    <>
      <Panel title="What is here" actions={<a href="/assets">All assets</a>}>
        <div className="stack padded">
          <ul className="kinds">
            {kinds.map(({ name, count }) => (
              <li key={name}>
                <a href={href("/assets", { kind: name })}>
                  <KindIcon kind={name} />
                  <span className="name">{kindName(name)}</span>
                  <i style={{ width: `${(100 * count) / kinds[0]!.count}%` }} />
                  <span className="muted">{number(count)}</span>
                </a>
              </li>
            ))}
          </ul>
          <div className="row tight">
            {systems.map(({ name, count }) => (
              <a key={name} className="chip" href={href("/assets", { system: name })}>
                {name} <span className="muted">{number(count)}</span>
              </a>
            ))}
          </div>
        </div>
      </Panel>
      {hubs.length > 0 && (
        <Panel title="Most read">
          <ul className="rows">
            {hubs.map((hub) => (
              <li key={hub.id}>
                <AssetLink asset={hub} />
                <span className="aside">{count(hub.children, "reader")}</span>
              </li>
            ))}
          </ul>
        </Panel>
      )}
    </>
  );
}
