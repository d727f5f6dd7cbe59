/** A plan's steps as a graph and as a list, with the chosen step at the side. */
import { X } from "lucide-react";
import { type ReactNode, useMemo } from "react";

import { setParams, useChoice, useOffset, useParams } from "../shell/address";
import { useViewState } from "../shell/viewState";
import { Button } from "../ui/Button";
import { FilterField, Pager, Segmented, Select } from "../ui/fields";
import { Stage } from "../ui/Page";
import { count, number } from "../ui/words";
import { tilesOf } from "./folding";
import type { Context, Plan, Run } from "./queries";
import { StepList } from "./StepList";
import { StepPanel } from "./StepPanel";
import { entriesOf, waveName } from "./steps";
import { Waves } from "./Waves";

const PAGE = 120;
// The graph stays smooth with this many cards, even while their statuses change.
const MOST_CARDS = 200;
const SHOWS = [
  ["both", "Both"],
  ["graph", "Graph"],
  ["list", "List"],
] as const;

const unfold = (wave: number | null) =>
  setParams({ wave: wave === null ? null : String(wave), offset: null, step: null, at: null });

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
  const wave = entries.find(({ step }) => String(step.wave) === params.get("wave"))?.step.wave;
  const matching = entries.filter(
    ({ name, status, step }) =>
      name.toLowerCase().includes(text.trim().toLowerCase()) &&
      (!wanted || status === wanted) &&
      step.wave === (wave ?? step.wave),
  );
  const [asked] = useOffset();
  const at = chosen ? matching.indexOf(chosen) : -1;
  const first = Math.max(0, at >= 0 ? at : Math.min(asked, matching.length - 1));
  const offset = first - (first % PAGE);
  const page = matching.slice(offset, offset + PAGE);
  const wishes = {
    matching: new Set(matching),
    unfolded: wave === undefined ? [] : page,
    selected: chosen,
  };
  const whole = tilesOf(entries, wishes);
  const isCut = whole.length > MOST_CARDS;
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
            tiles={isCut ? tilesOf(page, wishes) : whole}
            matching={wishes.matching}
            onUnfold={unfold}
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
        {wave !== undefined && (
          <Button icon={X} aria-pressed onClick={() => unfold(null)}>
            {waveName(wave)}
          </Button>
        )}
        <span className="aside" role="status">
          {count(plan.steps.length, "step")}
          {plan.kept.length > 0 && `, ${number(plan.kept.length)} kept`}
          {isCut && "; only this page is drawn"}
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
