/** A plan's steps as a graph and as a list, with the chosen step at the side. */
import { type ReactNode, useMemo } from "react";

import { setParams, useChoice, useOffset, useParams } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { FilterField, Pager, Segmented, Select } from "../ui/fields";
import { Stage } from "../ui/Page";
import { count, number } from "../ui/words";
import type { Context, Plan, Run } from "./queries";
import { StepList } from "./StepList";
import { StepPanel } from "./StepPanel";
import { entriesOf } from "./steps";
import { Waves } from "./Waves";

// The graph stays smooth with this many cards, even while their statuses change.
const PAGE = 120;
const SHOWS = [
  ["both", "Both"],
  ["graph", "Graph"],
  ["list", "List"],
] as const;

interface Props {
  title: string;
  id: string;
  plan: Plan;
  context: Context;
  run?: Run;
  status: ReactNode;
  actions: ReactNode;
  notice?: ReactNode;
  /** What stands beside the list while no step is chosen. */
  children: ReactNode;
}

export function Board({ title, id, plan, context, run, status, actions, notice, children }: Props) {
  const params = useParams();
  const [show, setShow] = useChoice("show", ["both", "graph", "list"]);
  const [text, wanted] = [params.get("q") ?? "", params.get("status") ?? ""];
  const entries = useMemo(() => entriesOf(plan, run), [plan, run]);
  const chosen = entries.find(({ step }) => step.id === params.get("step"));
  const matching = entries.filter(
    ({ name, status }) =>
      name.toLowerCase().includes(text.trim().toLowerCase()) && (!wanted || status === wanted),
  );
  const [asked] = useOffset();
  const at = chosen ? matching.indexOf(chosen) : -1;
  const first = Math.max(0, at >= 0 ? at : Math.min(asked, matching.length - 1));
  const offset = first - (first % PAGE);
  const page = matching.slice(offset, offset + PAGE);
  const isFolded = entries.length > PAGE;
  const select = useMemo(
    () => (step: string | null) => setParams({ step, offset: offset ? String(offset) : null }),
    [offset],
  );
  useViewState("steps", () =>
    page.map(({ step, name, status }) => ({
      id: step.id,
      name,
      wave: step.wave,
      status: status ?? null,
    })),
  );

  const statuses = [...new Set([wanted, ...entries.map(({ status }) => status ?? "")])]
    .filter(Boolean)
    .sort();
  const filter = (changes: Record<string, string>) =>
    setParams({ ...changes, offset: null }, { replace: true });
  const close = () => {
    // The focus is in the panel, which is about to go.
    document.querySelector<HTMLElement>('.step-list [aria-pressed="true"]')?.focus();
    select(null);
  };
  return (
    <Stage
      title={`${title} ${id}`}
      heading={
        <>
          {title} <span className="muted mono">{id}</span>
        </>
      }
      about={status}
      actions={actions}
      side={
        chosen && (
          <StepPanel key={chosen.step.id} entry={chosen} {...{ context, run }} onClose={close} />
        )
      }
    >
      {notice && <div className="board-notice stack">{notice}</div>}
      {show !== "list" && (
        <div className="board-graph">
          <Waves
            entries={isFolded ? page : entries}
            lit={page}
            parents={context.parents}
            selected={chosen?.step.id}
            onSelect={select}
          />
        </div>
      )}
      <div className="board-tools">
        <Segmented label="Show" value={show} options={SHOWS} onChange={setShow} />
        <FilterField label="Find a step" value={text} onChange={(q) => filter({ q })} />
        <Select
          label="Status"
          value={wanted}
          options={[["", "any"], ...statuses.map((one) => [one, one] as const)]}
          onChange={(status) => filter({ status })}
        />
        <span className="aside" role="status">
          {isFolded
            ? `${number(entries.length - page.length)} of ${number(entries.length)} are folded`
            : `${count(plan.steps.length, "step")}${plan.kept.length ? `, ${number(plan.kept.length)} kept` : ""}`}
        </span>
        <Pager
          offset={offset}
          size={PAGE}
          total={matching.length}
          onChange={(to) => setParams({ offset: to ? String(to) : null, step: null })}
        />
      </div>
      {show !== "graph" && (
        <div className="board-below">
          <StepList entries={page} selected={chosen?.step.id} onSelect={select} />
          {!chosen && (
            <div className="board-summary" role="region" aria-label="Summary" tabIndex={0}>
              {children}
            </div>
          )}
        </div>
      )}
    </Stage>
  );
}
