/** What to type in a workspace that has no graph yet. */
import "./home.css";

import { useOverview } from "../api/graph";
import { Code } from "../ui/Code";
import { Page, Panel } from "../ui/Page";
import { ScanButton } from "./ScanButton";

const forShell = (word: string) =>
  /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

export function NothingHere({ title }: { title: string }) {
  const root = useOverview().data?.root ?? ".";
  return (
    <Page
      title={title}
      heading="Nothing is here yet"
      about="This page fills by itself as soon as the workspace has a graph."
    >
      <div className="ways-in">
        <Panel title="Scan a project">
          <div className="stack padded">
            <p className="muted">
              A dbt project, a folder of SQL, or files of OpenLineage events. It needs no
              configuration.
            </p>
            <Code label="The command to scan" text={`lineal -C ${forShell(root)} scan PATH`} />
            <ScanButton name="Scan this workspace's folder" />
          </div>
        </Panel>
        <Panel title="Collect events">
          <div className="stack padded">
            <p className="muted">
              Set this where Airflow, Spark, Flink or dbt-ol runs, and run a job.
            </p>
            <Code label="The setting for jobs" text={`export OPENLINEAGE_URL=${location.origin}`} />
          </div>
        </Panel>
        <Panel title="Try the demo">
          <div className="stack padded">
            <p className="muted">A small shop's warehouse, with an outage for you to recover.</p>
            <Code label="The command for the demo" text="lineal demo" />
          </div>
        </Panel>
      </div>
    </Page>
  );
}
