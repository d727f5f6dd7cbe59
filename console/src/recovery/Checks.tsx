/** A step's checks: their queries, their results, and the rows on which they failed. */
import type { Schemas } from "../api/client";
import { Code, Highlighted } from "../ui/Code";
import { Few } from "../ui/Few";
import { Status } from "../ui/Status";
import { Wider } from "../ui/Wider";
import { Breakable } from "../ui/words";
import type { Step, StepResult } from "./queries";
import { Said } from "./remarks";
import { Section } from "./Section";
import { isQuery } from "./wording";

interface Props {
  step: Step;
  result?: StepResult;
  queries?: Record<string, string>;
}

type Check = Pick<Schemas["CheckResult"], "name" | "message"> & {
  status?: string;
  sample?: Schemas["Sample"] | null;
};

export function Checks({ step, result, queries = {} }: Props) {
  const ran = result?.checks ?? [];
  const planned: Check[] = [
    ...step.checks.map((name) => ({ name, message: "" })),
    ...Object.entries(step.skipped_checks).map(([name, message]) => ({
      name,
      message,
      status: "skipped",
    })),
  ];
  const checks: Check[] = [
    ...ran.toSorted((a, b) => +(b.status === "failed") - +(a.status === "failed")),
    ...planned.filter(({ name }) => !ran.some((one) => one.name === name)),
  ];
  return (
    <Section title="Checks" aside={checks.length || undefined}>
      {!checks.length && (
        <p className="muted">It has none, so what follows it goes ahead unchecked.</p>
      )}
      <Few all={checks} first={30} className="checks">
        {({ name, status, message, sample }) => (
          <>
            <div className="check">
              <span className={isQuery(name, queries[name]) ? "name mono" : "name"}>
                {isQuery(name, queries[name]) ? (
                  <Highlighted text={name} language="sql" />
                ) : (
                  <Breakable text={name} />
                )}
              </span>
              {status && <Status value={status} />}
            </div>
            {message && <Said text={message} />}
            {sample && (
              <>
                <Rows sample={sample} check={name} />
                <Wider title="The first rows that fail">
                  <Rows sample={sample} check={name} />
                </Wider>
              </>
            )}
            {queries[name] && !isQuery(name, queries[name]) && (
              <Code text={queries[name]} language="sql" label={`The query of ${name}`} />
            )}
          </>
        )}
      </Few>
    </Section>
  );
}

function Rows({ sample: { columns, rows }, check }: { sample: Schemas["Sample"]; check: string }) {
  return (
    <div
      className="sample"
      role="group"
      aria-label={`The first rows that fail ${check}`}
      tabIndex={0}
    >
      <table className="table mono">
        <thead>
          <tr>
            {columns.map((name) => (
              <th key={name} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={at}>
              {row.map((cell, at) => (
                <td key={at}>{cell ?? <i className="muted">null</i>}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
