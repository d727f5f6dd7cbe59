/** What the server says of plans and runs, in the console's terms. */
import { inBrowser } from "../api/wording";
import { Few } from "../ui/Few";
import { Failed, Notice } from "../ui/states";
import { Prose } from "../ui/words";

export function Said({ text }: { text: string }) {
  return (
    <p className="said">
      <Prose text={inBrowser(text)} />
    </p>
  );
}

export function Refusal({ error }: { error: Error | null }) {
  return error && <Failed error={error} isInline />;
}

export function Warnings({
  warnings,
  tone = "warn",
}: {
  warnings: readonly string[];
  tone?: "warn" | "bad";
}) {
  if (!warnings.length) return null;
  return (
    <Notice tone={tone}>
      <Few all={warnings} first={5} className="stack remarks">
        {(text) => <Said text={text} />}
      </Few>
    </Notice>
  );
}
