/** Faults against tests. A test's heading is a number, and the key beside gives its whole name. */
import { Check, ListFilter, Plus, TriangleAlert, X } from "lucide-react";
import { createElement, useMemo, useState } from "react";

import { href, setParams, useOffset, useParams } from "../shell/address";
import { Button } from "../ui/Button";
import { Few } from "../ui/Few";
import { FilterField, Pager, Select } from "../ui/fields";
import { Empty } from "../ui/states";
import { Status } from "../ui/Status";
import { Breakable, count, number } from "../ui/words";
import {
  type Campaign,
  type Effect,
  effectsOf,
  filtered,
  idOf,
  type Test,
  testsOf,
  VERDICTS,
} from "./faults";
import { Sideways } from "./Sideways";

const PAGE = 50;
// With more tests than this, only those that fired most on the page's faults get a column.
const MOST_COLUMNS = 30;

const EFFECTS = {
  catches: { icon: Check, tone: "good", label: "catches it" },
  warns: { icon: TriangleAlert, tone: "warn", label: "only warns" },
  new: { icon: Plus, tone: "info", label: "a new test catches it" },
};

const focus = (link: HTMLElement | null) => link?.focus();
const filter = (changes: Record<string, string | null>) =>
  setParams({ ...changes, offset: null }, { replace: "q" in changes });

export function Matrix({ campaign, opened }: { campaign: Campaign; opened: string | null }) {
  const params = useParams();
  const [offset, setOffset] = useOffset();
  // Only the row that is there on coming back takes the focus, and not one that a filter shows later.
  const [arrival] = useState(params);
  const tests = useMemo(() => testsOf(campaign), [campaign]);
  const found = filtered(campaign.faults, params);
  const rows = found
    .slice(offset, offset + PAGE)
    .map((fault) => ({ fault, effects: effectsOf(fault) }));
  const chosen = tests.find(({ name }) => name === params.get("test"));
  const columns = columnsOf(
    tests,
    rows.flatMap(({ effects }) => [...effects.keys()]),
    chosen,
  );
  const others = (effects: Map<string, Effect>) =>
    effects.size - columns.filter(({ name }) => effects.has(name)).length;
  const hasOthers = rows.some(({ effects }) => others(effects));
  const choose = (test: Test) => filter({ test: test === chosen ? null : test.name });
  return (
    <>
      <div className="matrix-tools row">
        <FilterField
          label="Find a fault"
          value={params.get("q") ?? ""}
          onChange={(q) => filter({ q })}
        />
        <Select
          label="Verdict"
          value={params.get("verdict") ?? ""}
          options={[["", "any"], ...VERDICTS.map(([one]) => [one, one] as const)]}
          onChange={(verdict) => filter({ verdict })}
        />
        {chosen && (
          <Button icon={X} aria-pressed onClick={() => choose(chosen)}>
            Test {chosen.tag}
          </Button>
        )}
        <ul className="row aside" aria-label="Legend">
          {(["catches", "warns", "new"] as const).map((effect) => (
            <li key={effect}>
              <Sign effect={effect} isMute /> {EFFECTS[effect].label}
            </li>
          ))}
        </ul>
      </div>
      <div className="matrix-body">
        {rows.length ? (
          <Sideways label="The matrix">
            <table className="matrix">
              <thead>
                <tr>
                  <th scope="col">Fault</th>
                  <th scope="col">Verdict</th>
                  {columns.map((test) => (
                    <th key={test.name} scope="col">
                      <button
                        type="button"
                        title={test.name}
                        aria-label={`${test.tag}: ${test.name}`}
                        aria-pressed={test === chosen}
                        onClick={() => choose(test)}
                      >
                        {test.tag}
                      </button>
                    </th>
                  ))}
                  {hasOthers && (
                    <th scope="col" title="Other tests that fired">
                      more
                    </th>
                  )}
                </tr>
              </thead>
              <tbody>
                {rows.map(({ fault, effects }) => (
                  <tr key={idOf(fault)}>
                    <th scope="row">
                      <a
                        ref={idOf(fault) === opened && params === arrival ? focus : undefined}
                        href={href("/fuzz", { fault: idOf(fault) }, params.toString())}
                      >
                        {fault.summary}
                      </a>
                      <span className="muted">{fault.asset}</span>
                    </th>
                    <td>
                      <Status value={fault.verdict} />
                      {fault.verdict === "crashed" && <span className="muted">so noticed</span>}
                      {fault.verdict === "caught" && (
                        <span className="muted">by {count(fault.caught_by.length, "test")}</span>
                      )}
                    </td>
                    {columns.map(({ name }) => (
                      <td key={name} title={name}>
                        {effects.has(name) && <Sign effect={effects.get(name)!} />}
                      </td>
                    ))}
                    {hasOthers && <td className="muted">{others(effects) || null}</td>}
                  </tr>
                ))}
              </tbody>
            </table>
          </Sideways>
        ) : (
          <Empty icon={ListFilter} title="No fault matches" />
        )}
        <Key tests={tests} chosen={chosen} onChoose={choose} />
      </div>
      <div className="work-foot row muted">
        <span role="status">
          {number(found.length)} of {count(campaign.faults.length, "fault")}
          {columns.length < tests.length &&
            `. Columns are for the ${number(columns.length)} of ${count(tests.length, "test")} that are new or fired most on this page.`}
        </span>
        <div className="aside">
          <Pager offset={offset} size={PAGE} total={found.length} onChange={setOffset} />
        </div>
      </div>
    </>
  );
}

function columnsOf(tests: Test[], firings: string[], chosen?: Test): Test[] {
  if (tests.length <= MOST_COLUMNS) return tests;
  const fired = new Map<string, number>(chosen && [[chosen.name, Infinity]]);
  for (const name of firings) fired.set(name, (fired.get(name) ?? 0) + 1);
  const most = new Map([...fired].sort(([, a], [, b]) => b - a).slice(0, MOST_COLUMNS));
  // However seldom it fires, a new test is all that a missed fault's row has to show.
  return tests.filter(({ name, isNew }) => most.has(name) || (isNew && fired.has(name)));
}

function Sign({ effect, isMute }: { effect: Effect; isMute?: boolean }) {
  const { icon, tone, label } = EFFECTS[effect];
  return (
    <span className={`sign ${tone}`} role="img" aria-label={label} aria-hidden={isMute}>
      {createElement(icon, { "aria-hidden": true })}
    </span>
  );
}

function Key({
  tests,
  chosen,
  onChoose,
}: {
  tests: Test[];
  chosen?: Test;
  onChoose: (test: Test) => void;
}) {
  const [text, setText] = useState("");
  const wanted = text.trim().toLowerCase();
  const found = tests.filter(
    ({ name, tag }) => name.toLowerCase().includes(wanted) || tag.toLowerCase() === wanted,
  );
  return (
    <div className="matrix-key">
      <div role="group" aria-label="Tests">
        {tests.length > MOST_COLUMNS && (
          <FilterField label="Find a test" value={text} onChange={setText} />
        )}
        {[true, false].map((isNew) => {
          const listed = found.filter((test) => test.isNew === isNew);
          return (
            <div key={String(isNew)}>
              <p className="eyebrow">
                {isNew ? "New tests" : "Today's tests"}{" "}
                <span>{listed.length ? "faults" : "none"}</span>
              </p>
              <Few all={listed} first={40} className="test-key">
                {(test) => (
                  <button
                    type="button"
                    aria-pressed={test === chosen}
                    onClick={() => onChoose(test)}
                  >
                    <b>{test.tag}</b>
                    <span className="name">
                      <Breakable text={test.name} />
                    </span>
                    <span className="aside">{number(test.fired)}</span>
                  </button>
                )}
              </Few>
            </div>
          );
        })}
      </div>
    </div>
  );
}
