/** Ask the graph in Cypher. */
import "./query.css";

import { useQuery } from "@tanstack/react-query";
import { BookOpen, History, Play } from "lucide-react";
import { useId, useRef, useState } from "react";

import { answer, api, Problem } from "../api/client";
import { useOverview } from "../api/graph";
import { go, href, useParams } from "../shell/address";
import { Button } from "../ui/Button";
import { Highlighted } from "../ui/Code";
import { Stage } from "../ui/Page";
import { Popover } from "../ui/Popover";
import { Loading, Notice } from "../ui/states";
import { Prose } from "../ui/words";
import { Editor } from "./Editor";
import { examples } from "./examples";
import { useHistory } from "./history";
import { Results } from "./Results";

export default function QueryPage() {
  const asked = useParams().get("q") ?? "";
  // What is being typed belongs to the query that it started from, so going back brings that back.
  const [draft, setDraft] = useState({ from: asked, text: asked });
  const text = draft.from === asked ? draft.text : asked;
  const overview = useOverview().data;
  const history = useHistory(overview?.root);
  const result = useQuery({
    queryKey: ["query", asked],
    queryFn: () => answer(api.POST("/api/v1/query", { body: { cypher: asked } })),
    enabled: asked !== "",
    staleTime: Infinity,
  });
  const editor = useRef<HTMLTextAreaElement>(null);
  const errorId = useId();

  function run(typed: string) {
    const cypher = typed.trim();
    editor.current?.focus();
    if (!cypher) return;
    history.add(cypher);
    setDraft({ from: cypher, text: cypher });
    if (cypher === asked) void result.refetch();
    else go(href("/query", { q: cypher }));
  }

  const offered = examples(overview?.hubs[0]?.name);
  const { error } = result;
  return (
    <Stage
      title="Query"
      about={<span className="muted">Read-only Cypher, over assets, columns, owners and runs</span>}
      actions={
        <>
          <Popover name="Examples" icon={BookOpen}>
            {(close) => <Queries queries={offered} onPick={(cypher) => (close(), run(cypher))} />}
          </Popover>
          <Popover name="History" icon={History}>
            {(close) => (
              <>
                <Queries
                  queries={history.queries.map((cypher) => ({ cypher }))}
                  onPick={(cypher) => (close(), run(cypher))}
                />
                <div className="row padded">
                  <span className="muted">
                    The queries that you run are kept here, in this browser.
                  </span>
                  {history.queries.length > 0 && (
                    <Button onClick={history.clear}>Forget them</Button>
                  )}
                </div>
              </>
            )}
          </Popover>
        </>
      }
    >
      <div className="query-bar">
        <div className="stack">
          <Editor
            ref={editor}
            text={text}
            errorId={error ? errorId : undefined}
            onChange={(text) => setDraft({ from: asked, text })}
            onRun={() => run(text)}
          />
          {error && (
            <div id={errorId}>
              <Mistake error={error} />
            </div>
          )}
        </div>
        <Button
          look="primary"
          icon={Play}
          title="Ctrl+Enter"
          isBusy={result.isFetching}
          onClick={() => run(text)}
        >
          Run
        </Button>
      </div>
      {!asked || error ? (
        <div className="starters">
          <h2 className="eyebrow">Examples</h2>
          <Queries queries={offered} onPick={run} />
        </div>
      ) : result.data ? (
        <Results key={result.dataUpdatedAt} result={result.data} />
      ) : (
        <Loading label="Running. The first query after a change copies the graph" />
      )}
    </Stage>
  );
}

/** The message's later lines quote the query, with a caret under the place. */
function Mistake({ error }: { error: Error }) {
  const [first, ...pointing] = error.message.split("\n");
  return (
    <Notice tone="bad">
      <b>{first}</b>
      {pointing.length > 0 && <pre className="said">{pointing.join("\n")}</pre>}
      {error instanceof Problem && (
        <p className="said">
          <Prose text={error.hint} />
        </p>
      )}
    </Notice>
  );
}

function Queries({
  queries,
  onPick,
}: {
  queries: { title?: string; cypher: string }[];
  onPick: (cypher: string) => void;
}) {
  return (
    <ul className="queries">
      {queries.map(({ title, cypher }) => (
        <li key={cypher}>
          <button type="button" onClick={() => onPick(cypher)}>
            <b>{title}</b>
            <span className="mono said">
              <Highlighted language="cypher" text={cypher} />
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
