/** The inspector's first tab: what is wrong, who owns it, where it is defined, and its checks. */
import type { Schemas } from "../api/client";
import { useCondition } from "../api/work";

import { href } from "../shell/address";
import { Code } from "../ui/Code";
import { Failures } from "../ui/Failures";
import { kindName } from "../ui/kinds";
import { Outward } from "../ui/Outward";
import { Facts } from "../ui/Page";
import { Notice } from "../ui/states";
import { place, Prose, sentence } from "../ui/words";
import { Flows } from "./Flows";
import { Section } from "./Frame";
import type { Beside } from "./Inspector";

export function About({ asset, picture }: { asset: Schemas["Inspection"]; picture?: Beside }) {
  const trail = picture?.trail;
  const ailment = useCondition().data?.assets.find(({ id }) => id === asset.id);
  const hops =
    trail?.hops
      .filter(({ target }) => target === asset.id)
      .map((hop) => ({ ...hop, table: picture?.drawn.get(hop.source) })) ?? [];
  const failures = new Set(asset.failures.map(({ message }) => message));
  const findings = asset.findings.filter(({ message }) => !failures.has(message));
  const chips = (name: string, values: string[]) =>
    values.length > 0 && (
      <span className="row tight">
        {values.map((value) => (
          <a key={value} className="chip" href={href("/assets", { [name]: value })}>
            {value}
          </a>
        ))}
      </span>
    );
  return (
    <>
      <Section>
        {ailment && (
          <Notice tone={ailment.state === "damaged" ? "bad" : "warn"}>
            <Prose text={sentence(ailment.reason)} />
          </Notice>
        )}
        {asset.description && <p className="said">{asset.description}</p>}
        <Facts
          facts={[
            ["Kind", kindName(asset.kind)],
            ["System", asset.system],
            [
              "Owners",
              chips("owner", asset.owners) || <span className="muted">none declared</span>,
            ],
            ["Tags", chips("tag", asset.tags)],
            ["Source", asset.file && <span className="mono">{place(asset)}</span>],
            ["Link", asset.link !== asset.file && asset.link && <Outward link={asset.link} />],
            ["Rebuilt by", asset.task && <Prose text={asset.task} />],
            ["No recipe", asset.no_recipe && <Prose text={asset.no_recipe} />],
            ["History", asset.history && "It holds rows that nothing can make again."],
            ["Id", <span className="mono">{asset.id}</span>],
            [
              "Also",
              asset.aliases.length > 0 && (
                <span className="mono said">{asset.aliases.join("\n")}</span>
              ),
            ],
          ]}
        />
      </Section>
      {hops.length > 0 && (
        <Section title={`How the path of ${trail?.column} gets here`}>
          <Flows flows={hops} />
        </Section>
      )}
      {asset.failures.length > 0 && (
        <Section title="Failures">
          <Failures failures={asset.failures} />
        </Section>
      )}
      {findings.length > 0 && (
        <Section title="Findings">
          {findings.map((finding, at) => (
            <Notice key={at} tone="warn">
              <Prose text={finding.message} />
              <p className="mono muted">{place(finding)}</p>
            </Notice>
          ))}
        </Section>
      )}
      <Section title="Checks">
        {!asset.checks.length && <p className="muted">No check or test is declared for it.</p>}
        {asset.checks.map((check, at) => (
          <div key={at} className="stack tight">
            {/* A check with no name of its own is named by its SQL. */}
            {check.name !== check.sql && <p className="name">{check.name}</p>}
            {check.sql && (
              <Code language="sql" label={`The SQL of ${check.name}`} text={check.sql} />
            )}
            <p className="mono muted name">
              {place(check)} {check.severity === "warn" && "(only warns)"}
            </p>
          </div>
        ))}
      </Section>
      {Object.keys(asset.facets).length > 0 && (
        <Section title="OpenLineage facets">
          {Object.entries(asset.facets).map(([name, facet]) => (
            <details key={name}>
              <summary className="name">{name}</summary>
              <Code
                language="json"
                label={`The facet ${name}`}
                text={JSON.stringify(facet, null, 2)}
              />
            </details>
          ))}
        </Section>
      )}
    </>
  );
}
