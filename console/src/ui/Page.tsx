/** The two shapes of view: a page that scrolls, and a stage that fills the window. */
import type { ReactNode } from "react";

interface Props {
  /** For the browser's tab, and the heading unless there is one. */
  title: string;
  heading?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, heading = title, about, actions, children }: Props) {
  return (
    <div className="page">
      <title>{`${title} · Lineal`}</title>
      <div className="page-body">
        <div className="page-head">
          <div>
            <h1>{heading}</h1>
            {about && <p className="muted">{about}</p>}
          </div>
          <div className="row">{actions}</div>
        </div>
        {children}
      </div>
    </div>
  );
}

/** A bar, above a graph or the like. A `side`, such as the Inspector, stands at its right. */
export function Stage({
  title,
  heading = title,
  about,
  actions,
  side,
  children,
}: Props & { side?: ReactNode }) {
  return (
    <div className="stage">
      <title>{`${title} · Lineal`}</title>
      <div className="stage-bar">
        <h1>{heading}</h1>
        {about}
        <div className="row stage-actions">{actions}</div>
      </div>
      <div className="stage-body">
        <div className="stage-main">{children}</div>
        {side}
      </div>
    </div>
  );
}

export function Panel({
  title,
  actions,
  children,
}: {
  title: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="panel">
      <div className="panel-head">
        <h2>{title}</h2>
        <div className="row">{actions}</div>
      </div>
      {children}
    </section>
  );
}

/** Names with values. A pair with no value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts.map(
        ([name, value]) =>
          (value || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
