/** All that is known of one asset. */
import { Code2, Crosshair, LifeBuoy, Route } from "lucide-react";

import type { Schemas } from "../api/client";
import { useInspection } from "../api/graph";
import { useCondition } from "../api/work";
import type { Trail } from "../graph/types";
import { assetHref, href, useChoice } from "../shell/address";
import { KindIcon } from "../ui/AssetName";
import { CopyButton, LinkButton } from "../ui/Button";

import { Tabs } from "../ui/fields";
import { isMachinery, splitName } from "../ui/kinds";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { number, place } from "../ui/words";
import { About } from "./About";
import { Frame, Section } from "./Frame";
import { History } from "./History";
import { Listing } from "./Listing";
import { Neighbours } from "./Neighbours";
import { People } from "./People";
import { RecordedRuns } from "./RecordedRuns";
import { Schema } from "./Schema";
import { Why } from "./Why";

/** The picture of cards that the inspector stands beside, and how to act on it. */
export interface Beside {
  trail: Trail | null;
  /** The title of each card, by its id. */
  drawn: Map<string, string>;
  onColumn: (id: string, column: string) => void;
  onSelect: (id: string) => void;
  onShow?: (id: string) => void;
}

interface Props {
  id: string;
  /** The view is this asset's own page. */
  isFocus?: boolean;
  /** Without one, columns and neighbours are links to their pages. */
  picture?: Beside;
  onClose: () => void;
}

const TABS = ["about", "columns", "lineage", "sql", "runs", "why", "history", "people"] as const;

export function Inspector({ id, isFocus, picture, onClose }: Props) {
  const query = useInspection(id);
  const [tab, setTab] = useChoice("tab", TABS);
  return (
    <Frame onClose={onClose} head={query.data && <Head asset={query.data} isFocus={isFocus} />}>
      <Loaded query={query}>
        {(asset) => (
          <Tabs
            label="About this asset"
            value={tab}
            onChange={setTab}
            options={[
              ["about", "About"],
              [
                "columns",
                <>
                  Columns <small>{number(asset.columns.length)}</small>
                </>,
              ],
              [
                "lineage",
                <>
                  Lineage <small>{number(asset.parents + asset.children)}</small>
                </>,
              ],
              ["sql", "SQL"],
              ["runs", "Runs"],
              ["why", "Why"],
              ["history", "History"],
              ["people", "People"],
            ]}
          >
            <div key={asset.id}>
              {tab === "about" && <About asset={asset} picture={picture} />}
              {tab === "columns" && <Schema asset={asset} picture={picture} />}
              {tab === "lineage" && <Neighbours asset={asset} picture={picture} />}
              {tab === "sql" && <Definition asset={asset} />}
              {tab === "why" && <Why asset={asset.id} />}
              {tab === "history" && <History asset={asset.id} />}
              {tab === "people" && <People asset={asset.id} />}
              {tab === "runs" && (
                <Section>
                  <RecordedRuns asset={asset.id} />
                </Section>
              )}
            </div>
          </Tabs>
        )}
      </Loaded>
    </Frame>
  );
}

function Head({ asset, isFocus }: { asset: Schemas["Inspection"]; isFocus?: boolean }) {
  const [qualifier, last] = splitName(asset);
  const ailment = useCondition().data?.assets.find(({ id }) => id === asset.id);
  return (
    <>
      <h2>
        <KindIcon kind={asset.kind} />
        <span className="name">{last}</span>
        {asset.dropped && <Status value="dropped" />}
        {ailment && <Status value={ailment.state} />}
      </h2>
      {qualifier && <p className="muted name">{qualifier.replace(/\.$/, "")}</p>}
      {asset.namespace && <p className="muted name">{asset.namespace}</p>}
      <div className="row tight inspector-actions">
        {!isFocus && (
          <LinkButton icon={Crosshair} href={assetHref(asset.id)}>
            Open
          </LinkButton>
        )}
        <LinkButton icon={Route} href={href("/path", { from: asset.id })}>
          Path to…
        </LinkButton>
        {(!isMachinery(asset) || asset.task) && (
          <LinkButton icon={LifeBuoy} href={href("/recovery", { asset: asset.id })}>
            Recover
          </LinkButton>
        )}
        <CopyButton text={asset.name} label="Copy its name" />
      </div>
    </>
  );
}

function Definition({ asset }: { asset: Schemas["Inspection"] }) {
  if (!asset.sql) {
    return (
      <Empty icon={Code2} title="No SQL">
        No scanned file or event gives SQL that makes this asset.
      </Empty>
    );
  }
  return (
    <Section title={place(asset)}>
      <Listing title={`The SQL of ${asset.name}`} sql={asset.sql} />
    </Section>
  );
}
