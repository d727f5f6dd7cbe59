/** Every asset in the order to move it, beside the graph. */
import "./migrate.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Download, SearchX } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { useOverview } from "../api/graph";
import { PAGE, usePaging } from "../catalog/paging";
import { TallyFilter } from "../catalog/TallyFilter";
import { NothingHere } from "../home/NothingHere";
import { type Changes, href, setParams, useChoice } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { AssetPicker } from "../ui/AssetPicker";
import { LinkButton } from "../ui/Button";
import { Pager, Tabs } from "../ui/fields";
import { Stage } from "../ui/Page";
import { Empty, Failed, Loaded, Notice } from "../ui/states";
import { count, number } from "../ui/words";
import { Order } from "./Order";
import { Picture } from "./Picture";

const LISTS = ["order", "chain", "waited", "orphans"] as const;
const TITLES = {
  order: "Order",
  chain: "Critical chain",
  waited: "Most waited on",
  orphans: "Orphans",
};
const ABOUT = {
  order: "No asset comes before one that it needs. Islands can move side by side.",
  chain: "The longest run of assets of which each needs the one before.",
  waited: "By how many assets need each, directly or not.",
  orphans: "Code that nothing runs or imports, and tables that nothing reads.",
};

export default function MigratePage() {
  const { offset, given, filter } = usePaging();
  const [list] = useChoice("list", LISTS);
  const whole = (name: string) => (/^\d{1,9}$/.test(given(name) ?? "") ? given(name) : undefined);
  const filters = {
    from: given("from"),
    owner: given("owner"),
    island: whole("island"),
    wave: whole("wave"),
  };
  const selected = given("select");
  const query = {
    ...filters,
    island: filters.island === undefined ? undefined : Number(filters.island),
    wave: Number(filters.wave) || undefined,
    ...{ list, offset, limit: PAGE, select: selected },
  };
  const board = useQuery({
    queryKey: ["graph", "migration", query],
    queryFn: ({ signal }) =>
      answer(api.GET("/api/console/migration", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const { data } = board;
  useViewState("migration", () => ({
    total: data?.total,
    assets: data?.assets.map(({ name }) => name),
  }));
  if (useOverview().data?.assets === 0) return <NothingHere title="Migrate" />;

  // Another list has another picture, and the camera's place in this one would mean nothing there.
  const change = (changes: Changes) => filter({ ...changes, select: null, at: null });
  const isFiltered = Object.values(filters).some(Boolean);
  const clear = (
    <LinkButton href={href("/migrate", { list: given("list") })}>Clear the filters</LinkButton>
  );
  const file = href("/api/v1/migration/export", { ...filters, wave: query.wave?.toString() });
  return (
    <Stage
      title="Migrate"
      about={data && <Summary board={data} />}
      actions={
        <LinkButton icon={Download} href={file} download>
          CSV
        </LinkButton>
      }
    >
      <div className="stage-bar migration-filters">
        <TallyFilter
          label="Owner"
          tallies={data?.owners}
          value={filters.owner}
          onChange={(owner) => change({ owner })}
        />
        <TallyFilter
          label="Island"
          tallies={offered(data?.islands, filters.island)}
          value={filters.island}
          shown={(name) => (name === "0" ? "Shared" : name)}
          onChange={(island) => change({ island })}
        />
        <TallyFilter
          label="Wave"
          tallies={offered(data?.waves, filters.wave)}
          value={filters.wave}
          onChange={(wave) => change({ wave })}
        />
        <AssetPicker
          label="Only one table's scope"
          value={data?.start ?? filters.from}
          onPick={({ id }) => change({ from: id, island: null, wave: null })}
        />
        {isFiltered && clear}
      </div>
      {board.error && !data ? (
        <Failed error={board.error} retry={board.refetch} />
      ) : (
        <Loaded query={board} label="Working out the order">
          {(data) => (
            <div className="migration">
              <div className="migration-list">
                <Tabs
                  label="Which assets"
                  value={list}
                  options={LISTS.map((name) => [name, TITLES[name]] as const)}
                  onChange={(name) => change({ list: name === "order" ? null : name })}
                >
                  <p className="muted migration-about" role="status">
                    <b>{count(data.total, "asset")}.</b> {ABOUT[list]}
                  </p>
                  {list === "orphans" &&
                    data.warnings.map((warning) => <Notice key={warning}>{warning}</Notice>)}
                  {data.assets.length ? (
                    <Order
                      key={offset}
                      assets={data.assets}
                      isRanked={list === "waited"}
                      selected={selected}
                    />
                  ) : (
                    <Empty icon={SearchX} title="No asset matches" />
                  )}
                </Tabs>
                <Pager
                  {...{ offset, size: PAGE, total: data.total }}
                  onChange={(to) => {
                    setParams({ offset: to ? String(to) : null });
                    document.querySelector(".migration-list .tab-panel")?.scrollTo(0, 0);
                  }}
                />
              </div>
              <Picture board={data} selected={selected} isStale={board.isPlaceholderData} />
            </div>
          )}
        </Loaded>
      )}
    </Stage>
  );
}

const MOST_OPTIONS = 500;

/** Islands come largest first, and thousands of them may hold one asset each. */
function offered(tallies: Schemas["Tally"][] | undefined, chosen: string | undefined) {
  return tallies?.filter(({ name }, at) => at < MOST_OPTIONS || name === chosen);
}

function Summary({ board }: { board: Schemas["Dashboard"] }) {
  const islands = board.islands.filter(({ name }) => name !== "0").length;
  return (
    <p className="muted">
      {count(board.whole, "asset")} in {count(board.waves.length, "wave")}, on{" "}
      {count(islands, "island")} · {number(board.failing)} with failures ·{" "}
      {count(board.orphans, "orphan")}
    </p>
  );
}
