/** One part of what is told of a plan, a step or a fault. */
import "./work.css";

import type { ReactNode } from "react";

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="work-section">
      <div className="row">
        <h2>{title}</h2>
        {aside != null && <span className="muted">{aside}</span>}
      </div>
      {children}
    </section>
  );
}
