/** A text area for Cypher. Its own text is clear, and a coloured copy lies exactly beneath. */
import type { Ref } from "react";

import { Highlighted } from "../ui/Code";

interface Props {
  ref: Ref<HTMLTextAreaElement>;
  text: string;
  /** The id of the element that says what is wrong with it. */
  errorId?: string;
  onChange: (text: string) => void;
  onRun: () => void;
}

export function Editor({ ref, text, errorId, onChange, onRun }: Props) {
  return (
    <div className="editor">
      <div>
        <pre aria-hidden>
          <Highlighted language="cypher" text={`${text}\n`} />
        </pre>
        <textarea
          ref={ref}
          aria-label="Cypher query"
          aria-invalid={!!errorId}
          aria-describedby={errorId}
          placeholder="MATCH (a:Asset) RETURN a.kind, count(a)"
          rows={2}
          spellCheck={false}
          autoCapitalize="off"
          autoFocus
          value={text}
          onChange={(event) => onChange(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
            event.preventDefault();
            onRun();
          }}
        />
      </div>
    </div>
  );
}
