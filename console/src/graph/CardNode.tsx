/** One asset on the graph: its name, its columns, and the buttons that unfold its neighbours. */
import { type Node, type NodeProps, useViewportStore } from "@xyflow/react";
import {
  ChevronLeft,
  ChevronRight,
  CornerDownRight,
  Minus,
  Search,
  TriangleAlert,
} from "lucide-react";
import { type CSSProperties, type KeyboardEvent, memo } from "react";

import { KindIcon } from "../ui/AssetName";
import { kindName } from "../ui/kinds";
import { Status } from "../ui/Status";
import { count, number } from "../ui/words";
import type { ColumnSearch, Light, Rows } from "./lighting";
import type { Shape } from "./measure";
import type { Card, Mark, Side } from "./types";
import { ZOOM } from "./useCamera";

export interface CardActions {
  onSelect?: (id: string | null) => void;
  /** A double click. */
  onOpen?: (id: string) => void;
  onColumn?: (id: string, column: string) => void;
  onUnfold?: (id: string, side: Side) => void;
  onFold?: (id: string, side: Side) => void;
}

export type CardData = {
  card: Card;
  shape: Shape;
  rows: Rows;
  hue: string;
  mark?: Mark;
  lights?: Map<string, Light>;
  search?: ColumnSearch;
  isFocus: boolean;
  isSelected: boolean;
  isDim: boolean;
  /** The sides on which it has been unfolded. */
  unfolded: Side[];
  actions: CardActions;
  onFind: (id: string, search: ColumnSearch) => void;
};

export const CardNode = memo(function CardNode({ data }: NodeProps<Node<CardData>>) {
  const { card, hue, lights, isFocus, isSelected, isDim } = data;
  const isFar = useViewportStore(({ transform }) => transform[2] < ZOOM.far);
  const looks = Object.entries({ focus: isFocus, selected: isSelected, dim: isDim, lit: lights });
  return (
    <div
      className={["card", ...looks.filter(([, is]) => is).map(([look]) => look)].join(" ")}
      style={{ "--hue": `var(${hue})` } as CSSProperties}
      data-asset={card.name}
    >
      <Unfolding data={data} side="up" />
      {isFar ? <Poster data={data} /> : <Details data={data} />}
      <Unfolding data={data} side="down" />
    </div>
  );
});

function Poster({ data: { card, shape, mark, isSelected, actions } }: { data: CardData }) {
  return (
    <button
      type="button"
      className="card-poster"
      style={{ fontSize: shape.poster.size }}
      title={card.name}
      aria-pressed={isSelected}
      onClick={() => actions.onSelect?.(card.id)}
      onDoubleClick={() => actions.onOpen?.(card.id)}
    >
      {lines(shape.poster.lines)}
      {mark?.status && <Status value={mark.status} label={mark.label} />}
    </button>
  );
}

function Details({ data }: { data: CardData }) {
  const { card, shape, isSelected, actions } = data;
  return (
    <>
      <button
        type="button"
        className="card-head"
        aria-pressed={isSelected}
        onClick={() => actions.onSelect?.(card.id)}
        onDoubleClick={() => actions.onOpen?.(card.id)}
      >
        <span className="card-icon">
          <KindIcon kind={card.kind} />
        </span>
        <span className="card-title">{lines(shape.title)}</span>
        <span className="card-qualifier">{lines(shape.qualifier)}</span>
        <Foot data={data} />
      </button>
      {shape.hasFinder && <Finder data={data} />}
      {shape.rows > 0 && <Columns data={data} />}
    </>
  );
}

function lines(all: string[]) {
  return all.map((line, at) => <span key={at}>{line}</span>);
}

/** What a card says of itself, when it has no status to show. */
export function summaryOf(card: Card): string {
  const columns = card.columns.length ? count(card.columns.length, "column") : "";
  return [kindName(card.kind), columns].filter(Boolean).join(" · ");
}

function Foot({ data: { card, shape, mark, lights } }: { data: CardData }) {
  const status = mark?.status ?? (card.dropped ? "dropped" : undefined);
  const onPath = shape.rows ? "" : [...(lights?.keys() ?? [])].join(", ");
  return (
    <span className="card-foot">
      {onPath ? (
        <span className="card-note on-path" title={onPath}>
          <CornerDownRight aria-hidden /> {onPath}
        </span>
      ) : (
        <span className="card-note">
          {mark?.note ?? (status ? kindName(card.kind) : (mark?.label ?? summaryOf(card)))}
        </span>
      )}
      {card.findings > 0 && (
        <span
          className="card-findings"
          role="img"
          aria-label={count(card.findings, "finding")}
          title={count(card.findings, "finding")}
        >
          <TriangleAlert aria-hidden />
        </span>
      )}
      {status && <Status value={status} label={mark?.label} />}
    </span>
  );
}

function Finder({ data: { card, shape, rows, search, onFind } }: { data: CardData }) {
  const text = search?.text ?? "";
  const pages = Math.ceil(rows.matching / shape.rows);
  const turn = (by: number) => onFind(card.id, { text, page: (rows.page + by + pages) % pages });
  return (
    <div className="card-finder nopan">
      <Search aria-hidden />
      <input
        aria-label={`Find a column of ${card.name}`}
        placeholder={pages > 1 ? "Find" : "Find a column"}
        spellCheck={false}
        value={text}
        onChange={(event) => onFind(card.id, { text: event.target.value, page: 0 })}
      />
      {pages > 1 && (
        <>
          <button type="button" aria-label="Previous columns" onClick={() => turn(-1)}>
            <ChevronLeft aria-hidden />
          </button>
          <span>
            {rows.page + 1}/{pages}
          </span>
          <button type="button" aria-label="Next columns" onClick={() => turn(1)}>
            <ChevronRight aria-hidden />
          </button>
        </>
      )}
    </div>
  );
}

function Columns({ data: { card, rows, lights, actions } }: { data: CardData }) {
  const onKeyDown = (event: KeyboardEvent<HTMLButtonElement>) => {
    const { nextElementSibling, previousElementSibling } = event.currentTarget;
    const next = { ArrowDown: nextElementSibling, ArrowUp: previousElementSibling }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    (next as HTMLElement | null)?.focus();
  };
  return (
    <div className="card-columns" role="group" aria-label={`Columns of ${card.name}`}>
      {rows.shown.map(({ name, type }, at) => (
        <button
          key={name}
          type="button"
          className={lights?.get(name)}
          title={type ? `${name}: ${type}` : name}
          data-column={name}
          aria-pressed={lights?.get(name) === "chosen"}
          tabIndex={at ? -1 : 0}
          onKeyDown={onKeyDown}
          onClick={() => actions.onColumn?.(card.id, name)}
        >
          {/* If it must be shortened, its end is kept: that is where long names differ. */}
          <span>
            {name.length > 28 ? (
              <>
                <span>{name.slice(0, -8)}</span>
                {name.slice(-8)}
              </>
            ) : (
              <span>{name}</span>
            )}
          </span>
          <small>{type?.toLowerCase().replace(/[(<].*/s, "")}</small>
        </button>
      ))}
      {!rows.matching && <p>No column matches.</p>}
    </div>
  );
}

function Unfolding({ data: { card, unfolded, actions }, side }: { data: CardData; side: Side }) {
  const more = side === "up" ? card.more_up : card.more_down;
  const where = `${side}stream of ${card.name}`;
  const isUnfolded = unfolded.includes(side);
  if (!actions.onUnfold || !(more || isUnfolded)) return null;
  const [unfold, fold] = [`+${number(more)} more ${where}`, `Fold what was added ${where}`];
  const folding = (key: string) => (
    <button
      key={key}
      type="button"
      aria-label={fold}
      title={fold}
      onClick={() => actions.onFold?.(card.id, side)}
    >
      <Minus aria-hidden />
    </button>
  );
  // The first button changes its job but stays the same element, and so keeps the focus.
  return (
    <div className={`card-side ${side} nopan`}>
      {[
        more > 0 ? (
          <button
            key="first"
            type="button"
            aria-label={unfold}
            title={unfold}
            onClick={() => actions.onUnfold?.(card.id, side)}
          >
            +{number(more)}
          </button>
        ) : (
          folding("first")
        ),
        more > 0 && isUnfolded && folding("second"),
      ]}
    </div>
  );
}
