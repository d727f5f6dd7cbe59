/** An asset's neighbourhood, which unfolds either way. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";

import { answer, api, Problem } from "../api/client";
import { assetHref, go, href, setParams, useParams } from "../shell/address";
import { AssetName } from "../ui/AssetName";
import { LinkButton } from "../ui/Button";
import { Select } from "../ui/fields";
import { splitName } from "../ui/kinds";
import { Page, Stage } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { count, Prose } from "../ui/words";
import type { Drawing } from "./drawing";
import { Explorer, ExplorerControls, type Unfolding } from "./Explorer";
import type { Scope } from "./ExportMenu";
import { type Move, read, written } from "./moves";
import { NO_COLUMN, useColumn } from "./selection";
import type { Scene } from "./types";

const DEPTHS = ["1", "2", "3", "4", "6", "all"];
const USUAL_DEPTH = "2";

function setDepth(depth: string) {
  setParams({ depth: depth === USUAL_DEPTH ? null : depth, at: null });
}

export default function AssetPage({ id }: { id: string }) {
  const params = useParams();
  const depth = DEPTHS.find((one) => one === params.get("depth")) ?? USUAL_DEPTH;
  const unfolds = JSON.stringify(params.getAll("unfold"));
  const moves = useMemo(() => read(JSON.parse(unfolds) as string[]), [unfolds]);
  const chosen = useColumn(id);
  const body = {
    asset: id,
    depth: depth === "all" ? null : Number(depth),
    moves: chosen ? [...moves, { kind: "column" as const, ...chosen }] : moves,
  };
  const query = useQuery({
    queryKey: ["graph", "neighbourhood", body],
    queryFn: () => answer(api.POST("/api/console/neighbourhood", { body })),
    // A column that was let go can still be the last move, for the sake of the cards that it brought.
    select: (scene) => (chosen || !scene.trail ? scene : { ...scene, trail: null }),
    placeholderData: keepPreviousData,
  });
  const scene = query.data;
  const unfolding = useUnfolding(scene, moves);
  const drawing = useRef<Drawing>(null);

  // A name, or a name and a column, is as good an address as an id.
  useEffect(() => {
    if (scene?.focus && scene.focus !== id) {
      go(
        href(assetHref(scene.focus), scene.column ? { column: scene.column } : {}, location.search),
        { replace: true },
      );
    }
  }, [scene, id]);

  if (query.error instanceof Problem && query.error.status === 404)
    return <Unknown id={id} problem={query.error} />;
  const focus = scene?.cards.find((card) => card.id === scene.focus);
  const isCut = !!scene?.cards.some((card) => card.more_up || card.more_down);
  const whole: Scope = {
    title: scene?.trail ? `The whole path of ${scene.trail.column}` : "All of its lineage",
    about: "Both ways, with what is folded here.",
    order: { assets: [scene?.trail?.asset ?? id], column: scene?.trail?.column, lineage: true },
  };
  return (
    <Stage
      title={focus?.name ?? "Asset"}
      heading={focus && <AssetName asset={focus} />}
      actions={
        <>
          <Select
            label="Depth"
            value={depth}
            options={DEPTHS.map((one) => [one, one === "all" ? "All" : one] as const)}
            onChange={setDepth}
          />
          <ExplorerControls
            scene={scene}
            name={focus ? splitName(focus)[1] : ""}
            more={isCut ? [whole] : []}
            drawing={drawing}
          />
        </>
      }
    >
      <Loaded query={query}>
        {(scene) => (
          <Explorer
            {...{ scene, drawing, unfolding }}
            label={`The lineage of ${focus?.name}`}
            isStale={query.isPlaceholderData || scene.focus !== id}
            extent={<Extent scene={scene} isDeepest={depth === "all"} />}
          />
        )}
      </Loaded>
    </Stage>
  );
}

function useUnfolding(scene: Scene | undefined, moves: Move[]): Unfolding {
  return useMemo(() => {
    const brought = scene?.cards.filter(({ round }) => round > moves.length) ?? [];
    // Cards that the chosen column brought must stay, once something is built on them.
    const kept: Move[] =
      brought.length && scene?.trail
        ? [...moves, { kind: "column", asset: scene.trail.asset, column: scene.trail.column }]
        : moves;
    const unfold = (all: Move[]) => ({ unfold: all.map(written) });
    return {
      unfolded: (id) =>
        (["up", "down"] as const).filter((side) =>
          moves.some((m) => m.asset === id && m.kind === side),
        ),
      onUnfold: (asset, kind) => setParams(unfold([...kept, { kind, asset }])),
      onFold: (asset, kind) => {
        const left = moves.filter((m) => m.asset !== asset || m.kind !== kind);
        const gone = scene?.cards.filter(
          ({ round }) => round && !left.includes(moves[round - 1]!) && round <= moves.length,
        );
        const isOnGone = gone?.some(({ id }) => id === scene?.trail?.asset);
        setParams({ ...unfold(left), ...(isOnGone ? NO_COLUMN : {}) });
      },
      onShow: (asset) =>
        setParams({ ...unfold([...kept, { kind: "asset", asset }]), select: asset }),
      beforeColumn: (id) => (brought.some((card) => card.id === id) ? unfold(kept) : {}),
    };
  }, [scene, moves]);
}

/** Lineage is never cut without saying so. */
function Extent({ scene, isDeepest }: { scene: Scene; isDeepest: boolean }) {
  const shown = count(scene.cards.length, "asset");
  const estate = <a href={href("/estate", { select: scene.focus })}>See it all on the estate</a>;
  const folded = scene.cards.filter((card) => card.more_up || card.more_down).length;
  if (scene.is_full)
    return (
      <>
        {shown}, the most that are drawn as cards. {estate}
      </>
    );
  if (!folded)
    return scene.cards.length > 1
      ? `${shown}; nothing is folded.`
      : "Nothing is known to feed or read this asset.";
  return (
    <>
      {shown} drawn. There are more behind the + on {count(folded, "card")}.{" "}
      {isDeepest || !scene.cards.some(({ side, ...card }) => side && card[`more_${side}`]) ? (
        estate
      ) : (
        <button type="button" onClick={() => setDepth("all")}>
          Go to every depth
        </button>
      )}
    </>
  );
}

function Unknown({ id, problem }: { id: string; problem: Problem }) {
  const [lead = "", ...names] = problem.hint.split("\n  ");
  return (
    <Page title="Which asset?">
      <Empty
        icon={SearchX}
        title={problem.message}
        action={
          <LinkButton href={href("/assets", { q: id.split(/[./]/).at(-1) })}>
            Look in the list
          </LinkButton>
        }
      >
        {names.length > 0 ? (
          <Prose text={lead} />
        ) : (
          "It may have been renamed, or removed by a scan."
        )}
        <ul>
          {names.map((name) => (
            <li key={name}>
              {/^and \d+ more$/.test(name) ? name : <a href={assetHref(name)}>{name}</a>}
            </li>
          ))}
        </ul>
      </Empty>
    </Page>
  );
}
