/** The tests that a campaign wrote for what was missed. */
import { FlaskConical } from "lucide-react";

import { setParams, useParams } from "../shell/address";
import { CopyButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Few } from "../ui/Few";
import { Empty, Notice } from "../ui/states";
import { Status } from "../ui/Status";
import { Breakable, count } from "../ui/words";
import { type Campaign, planAgain } from "./faults";

export function NewTests({ campaign }: { campaign: Campaign }) {
  const { new_tests: tests, tests_written: written, faults, score } = campaign;
  const wanted = useParams().get("test");
  const test = tests.find(({ name }) => name === wanted) ?? tests[0];
  if (!test) {
    const why =
      score.caught === score.total
        ? "No fault was missed."
        : "No test was found that catches a missed fault and passes on clean data.";
    return (
      <Empty icon={FlaskConical} title="There are no new tests">
        {campaign.status === "succeeded" ? why : "They are made once every fault has a verdict."}
      </Empty>
    );
  }
  const isWritten = written.includes(test.path);
  return (
    <>
      <div className="padded">
        <Notice>
          {written.length ? (
            `${count(written.length, "test")} written to the project. They are yours to review and edit.`
          ) : (
            <>
              These were not written to the project. Copy those that you want, or{" "}
              <a href={planAgain(campaign, true)}>plan a campaign that writes them</a>.
            </>
          )}
        </Notice>
      </div>
      <div className="new-tests">
        <Few all={tests} first={60} className="test-key">
          {({ name }) => (
            <button
              type="button"
              aria-pressed={name === test.name}
              onClick={() => setParams({ test: name })}
            >
              <span className="name">
                <Breakable text={name} />
              </span>
            </button>
          )}
        </Few>
        <div className="stack padded">
          <div className="row">
            <h2 className="name">{test.path}</h2>
            <Status
              value={isWritten ? "complete" : "pending"}
              label={isWritten ? "written" : "not written"}
            />
            <span className="aside">
              <CopyButton text={test.text}>Copy the test</CopyButton>
            </span>
          </div>
          <p className="muted name">
            It catches{" "}
            {count(faults.filter(({ improved_by }) => improved_by === test.name).length, "fault")}{" "}
            in {test.asset}, and fails when {test.claims.join("; or ")}.
          </p>
          <Code text={test.text} language="sql" label="The test" />
        </div>
      </div>
    </>
  );
}
