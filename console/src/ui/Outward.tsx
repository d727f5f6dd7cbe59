/** A link out of the console. It comes from users' files, so only a web page's is ever followed. */
import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";

import { isWebPage } from "./links";

export function Outward({ link, children = link }: { link: string; children?: ReactNode }) {
  if (!isWebPage(link)) return <span className="mono">{children}</span>;
  return (
    <a className="outward" href={link} target="_blank" rel="noopener noreferrer">
      {children}
      <ExternalLink aria-hidden />
    </a>
  );
}
