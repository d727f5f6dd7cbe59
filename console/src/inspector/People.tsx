/** Whom a change to an asset concerns: owners, developers and the users of reports. */
import { useQuery } from "@tanstack/react-query";

import { answer, api, type Schemas } from "../api/client";
import { Failed, Loading } from "../ui/states";
import { count, some, Time } from "../ui/words";
import { Notes, Section } from "./Frame";

type Person = Schemas["Person"];
const MOST = 50;

export function People({ asset }: { asset: string }) {
  const { data, error } = useQuery({
    queryKey: ["graph", "people", asset],
    queryFn: () => answer(api.GET("/api/v1/impact", { params: { query: { asset, limit: 1 } } })),
  });
  if (!data) return <Section>{error ? <Failed error={error} isInline /> : <Loading />}</Section>;
  const people = data.people;
  return (
    <Section title="Of this asset, and of all that is downstream">
      <ol className="recorded" aria-label="People">
        {people.slice(0, MOST).map((person, at) => (
          <Someone key={at} person={person} />
        ))}
      </ol>
      {!people.length && (
        <Notes
          notes={["No one is known. People come from owners, CODEOWNERS, git and report usage."]}
        />
      )}
      {people.length > MOST && (
        <Notes notes={[`And ${people.length - MOST} more, whom lineal impact --json lists.`]} />
      )}
    </Section>
  );
}

function Someone({ person }: { person: Person }) {
  return (
    <li className="stack tight">
      <p className="name">
        <b>{person.name}</b>{" "}
        {person.email !== person.name && <span className="muted">{person.email}</span>}
      </p>
      <ul className="evidence muted">
        {person.owns.length > 0 && <li>Owns {some(person.owns, 2)}</li>}
        {person.last_commit && (
          <li>
            {count(person.commits, "commit")} to {some(person.changed, 2)}, last{" "}
            <Time at={person.last_commit} />
          </li>
        )}
        {person.views.slice(0, 5).map((view, at) => (
          <li key={at}>
            Looked at {view.asset} {count(view.times, "time")}
            {view.place && `, from ${view.place}`}
          </li>
        ))}
      </ul>
    </li>
  );
}
