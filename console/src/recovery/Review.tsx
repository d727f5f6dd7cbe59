/** Who has approved a plan, and who still must. */
import { useBar } from "../access/role";
import { Facts } from "../ui/Page";
import { Notice } from "../ui/states";
import { Time } from "../ui/words";
import type { Context } from "./queries";

export function Review({ context: { review, objection } }: { context: Context }) {
  const { policy, authors, votes, needs } = review;
  const bar = useBar("approver");
  const why = bar ?? (objection && `${objection}.`);
  const given = votes.map(({ by, at, expires, void: fault }) => (
    <p key={by}>
      <b>{by}</b>, <Time at={at} />
      {fault ? `, which does not count: ${fault}` : expires && ", until "}
      {!fault && expires && <Time at={expires} isExact />}
    </p>
  ));
  return (
    <section aria-label="Approval">
      <Notice tone={needs.length ? "warn" : "info"}>
        <Facts
          facts={[
            ["Still needs", needs.join("; and ")],
            ["Approved by", given.length > 0 && given],
            ["Compiled by", authors.join(", ")],
            ["Policy", policy.join("; ")],
            ["You cannot approve", needs.length > 0 && why],
          ]}
        />
      </Notice>
    </section>
  );
}
