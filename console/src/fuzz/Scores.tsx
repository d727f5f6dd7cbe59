/** A campaign's score, before and after its new tests. */
import "./scores.css";

import type { Schemas } from "../api/client";
import { Meter } from "../ui/Meter";
import { number } from "../ui/words";
import { percent } from "./faults";

export function Scores({ score, improved }: Record<"score" | "improved", Schemas["Score"]>) {
  return (
    <div className="scores">
      <Score name="With today's tests" score={score} tone="info" />
      <Score name="With the new tests" score={improved} tone="good" />
    </div>
  );
}

function Score({ name, score, tone }: { name: string; score: Schemas["Score"]; tone: string }) {
  return (
    <div role="group" aria-label={name}>
      <p className="eyebrow">{name}</p>
      <p className="score-figure">{percent(score)}</p>
      <Meter label={name} value={score.caught} total={score.total} tone={tone} />
      <p className="muted">
        {score.total
          ? `${number(score.caught)} of ${number(score.total)} noticed`
          : "No fault changed anything"}
      </p>
    </div>
  );
}
