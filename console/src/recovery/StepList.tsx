/** Steps as rows, wave by wave. */
import { ListFilter } from "lucide-react";

import { AssetName } from "../ui/AssetName";
import { Empty } from "../ui/states";
import { Status } from "../ui/Status";
import { count, duration } from "../ui/words";
import { type Entry, waveName } from "./steps";
import { actionName } from "./wording";

interface Props {
  entries: Entry[];
  selected?: string;
  onSelect: (id: string) => void;
}

const reveal = (row: HTMLElement | null) => void row?.scrollIntoView({ block: "nearest" });

export function StepList({ entries, selected, onSelect }: Props) {
  if (!entries.length) return <Empty icon={ListFilter} title="No step matches" />;
  return (
    <ol className="step-list" aria-label="Steps">
      {entries.map((entry, at) => {
        const { step, name, status } = entry;
        const isFirst = entries[at - 1]?.step.wave !== step.wave;
        return (
          <li key={step.id}>
            <button
              ref={step.id === selected ? reveal : undefined}
              type="button"
              aria-pressed={step.id === selected}
              onClick={() => onSelect(step.id)}
            >
              <span className="eyebrow">
                <span className={isFirst ? undefined : "unseen"}>{waveName(step.wave)}</span>
              </span>
              <span className="name">
                <AssetName asset={{ name }} />
              </span>
              <span className="aside">{factsOf(entry)}</span>
              <span className="step-status">{status && <Status value={status} />}</span>
            </button>
          </li>
        );
      })}
    </ol>
  );
}

function factsOf({ step, result }: Entry): string {
  const facts = result?.checks.length
    ? [
        result.rows !== null && count(result.rows, "row"),
        result.attempts > 0 && duration(result.seconds),
      ]
    : [
        step.role !== "kept" && actionName(step.action),
        step.checks.length > 0 && count(step.checks.length, "check"),
      ];
  return facts.filter(Boolean).join(" · ");
}
