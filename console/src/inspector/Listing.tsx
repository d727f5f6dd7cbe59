/** SQL with its own line breaks, which can be opened wider than the inspector. */
import "./inspector.css";

import { Code } from "../ui/Code";
import { Wider } from "../ui/Wider";

export function Listing({ title, sql }: { title: string; sql: string }) {
  const code = <Code language="sql" label={title} text={sql} />;
  return (
    <>
      <div className="listing">{code}</div>
      <Wider title={title}>{code}</Wider>
    </>
  );
}
