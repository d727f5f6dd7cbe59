/** What a plan writes to DataHub. */
import { Few } from "../ui/Few";
import type { Step } from "./queries";
import { Said } from "./remarks";

export function WriteBacks({ steps }: { steps: Step[] }) {
  return (
    <Few all={steps} first={5} className="stack remarks">
      {(step) => (
        <>
          <Said text={`It ${step.note}.`} />
          <Urns urns={step.urns} />
        </>
      )}
    </Few>
  );
}

export function Urns({ urns }: { urns: readonly string[] }) {
  return (
    <Few all={urns} first={3} className="urns">
      {(urn) => <span className="mono muted">{urn}</span>}
    </Few>
  );
}
