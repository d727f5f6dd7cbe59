/** Every asset, to filter and to sort. */
import "./catalog.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ArrowDown, ArrowUp, SearchX } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { useOverview } from "../api/graph";
import { useDamageMarks } from "../graph/colouring";
import { NothingHere } from "../home/NothingHere";
import { useChoice } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { AssetLink } from "../ui/AssetName";
import { LinkButton } from "../ui/Button";
import { FilterField, Pager } from "../ui/fields";
import { kindName } from "../ui/kinds";
import { Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { Status } from "../ui/Status";
import { count, number } from "../ui/words";
import { PAGE, usePaging } from "./paging";
import { TallyFilter } from "./TallyFilter";

const SORTS = ["name", "-name", "kind", "-kind", "columns", "-columns"] as const;
const FILTERS = { kind: "Kind", system: "System", owner: "Owner", tag: "Tag" } as const;

export default function AssetsPage() {
  const overview = useOverview().data;
  const { offset, given, turnTo, filter, type } = usePaging();
  const [sort] = useChoice("sort", SORTS);
  const names = Object.keys(FILTERS) as (keyof typeof FILTERS)[];
  const query = {
    ...Object.fromEntries(names.map((name) => [name, given(name)])),
    pattern: given("q"),
    sort,
    offset,
    limit: PAGE,
  };
  const listing = useQuery({
    queryKey: ["graph", "assets", query],
    queryFn: ({ signal }) => answer(api.GET("/api/console/assets", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const total = listing.data?.total;
  useViewState("list", () => ({ total, assets: listing.data?.assets.map(({ id }) => id) }));
  if (overview?.assets === 0) return <NothingHere title="Assets" />;

  const heading = (name: "name" | "kind" | "columns", text: string) => {
    const [isUp, isDown] = [sort === name, sort === `-${name}`];
    return (
      <th
        className={name === "columns" ? "number" : ""}
        aria-sort={isUp ? "ascending" : isDown ? "descending" : undefined}
      >
        <button type="button" onClick={() => filter({ sort: isUp ? `-${name}` : name })}>
          {text} {isUp && <ArrowUp aria-hidden />} {isDown && <ArrowDown aria-hidden />}
        </button>
      </th>
    );
  };
  return (
    <Page title="Assets">
      <div className="row filters">
        <FilterField
          label="Filter by name; * stands for anything"
          value={given("q") ?? ""}
          onChange={type}
        />
        {names.map((name) => (
          <TallyFilter
            key={name}
            label={FILTERS[name]}
            tallies={overview?.[`${name}s`]}
            value={given(name)}
            shown={name === "kind" ? kindName : undefined}
            onChange={(value) => filter({ [name]: value })}
          />
        ))}
        <span className="aside" role="status">
          {total !== undefined && count(total, "asset")}
        </span>
      </div>
      <div className="panel">
        <Loaded query={listing}>
          {({ assets, total }) =>
            assets.length ? (
              <>
                <table className="table assets">
                  <thead>
                    <tr>
                      {heading("name", "Name")}
                      {heading("kind", "Kind")}
                      <th>System</th>
                      <th>Owners</th>
                      {heading("columns", "Columns")}
                      <th className="number">Checks</th>
                    </tr>
                  </thead>
                  <Rows assets={assets} />
                </table>
                <Pager offset={offset} size={PAGE} total={total} onChange={turnTo} />
              </>
            ) : (
              <Empty
                icon={SearchX}
                title="No asset matches"
                action={<LinkButton href="/assets">Clear the filters</LinkButton>}
              />
            )
          }
        </Loaded>
      </div>
    </Page>
  );
}

function Rows({ assets }: { assets: Schemas["Row"][] }) {
  const marks = useDamageMarks();
  const none = <span className="muted">–</span>;
  return (
    <tbody>
      {assets.map((asset) => {
        const status = marks.get(asset.id)?.status;
        return (
          <tr key={asset.id}>
            <td>
              <div className="row">
                <AssetLink asset={asset} />
                {status && <Status value={status} />}
                {asset.tags.map((tag) => (
                  <span key={tag} className="chip">
                    {tag}
                  </span>
                ))}
              </div>
            </td>
            <td>{kindName(asset.kind)}</td>
            <td>{asset.system}</td>
            <td className="name">{asset.owners.join(", ") || none}</td>
            <td className="number">{asset.columns ? number(asset.columns) : none}</td>
            <td className="number">{asset.checks ? number(asset.checks) : none}</td>
          </tr>
        );
      })}
    </tbody>
  );
}
