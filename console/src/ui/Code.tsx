/** Code and logs. Prism only finds the tokens; React writes them, so they stay text. */
import Prism from "prismjs";
import "prismjs/components/prism-cypher";
import "prismjs/components/prism-json";
import "prismjs/components/prism-sql";
import "prismjs/components/prism-yaml";

import { type ReactNode, useMemo } from "react";

import { CopyButton } from "./Button";

export type Language = "sql" | "cypher" | "json" | "yaml" | "text";

// Beyond this, colouring takes longer than it is worth.
const MOST_COLOURED = 40_000;

function spans(tokens: Prism.TokenStream): ReactNode {
  if (typeof tokens === "string") return tokens;
  return [tokens].flat().map((token, at) =>
    typeof token === "string" ? (
      token
    ) : (
      <span key={at} className={`token ${token.type}`}>
        {spans(token.content)}
      </span>
    ),
  );
}

export function Highlighted({ text, language }: { text: string; language: Language }) {
  return useMemo(() => {
    const grammar = text.length <= MOST_COLOURED && Prism.languages[language];
    return grammar ? spans(Prism.tokenize(text, grammar)) : text;
  }, [text, language]);
}

export function Code({
  text,
  language = "text",
  label,
}: {
  text: string;
  language?: Language;
  label: string;
}) {
  return (
    <div className="code">
      <pre tabIndex={0} role="group" aria-label={label}>
        <Highlighted text={text} language={language} />
      </pre>
      <CopyButton text={text} />
    </div>
  );
}
