/** Small pieces that the pages of plans and runs share. */
import "./work.css";

import { X } from "lucide-react";
import { Fragment, type ReactNode, useEffect, useState } from "react";

import { useSubgraph } from "../api/graph";
import { go, setParams, useParams } from "../shell/address";
import { AssetPicker } from "../ui/AssetPicker";
import { Failed, Notice } from "../ui/states";
import { number, Prose } from "../ui/words";
import { inBrowser, reworded } from "./wording";

export function Said({ text }: { text: string }) {
  return (
    <p className="said">
      <Prose text={inBrowser(text)} />
    </p>
  );
}

/** A long name, which wraps after a separator rather than in a word. */
export function Breakable({ text }: { text: string }) {
  return text.split(/(?<=[/_.])(?![/_.])/).map((part, at) => (
    <Fragment key={at}>
      {part}
      <wbr />
    </Fragment>
  ));
}

export function Refusal({ error }: { error: Error | null }) {
  return error && <Failed error={reworded(error)} isInline />;
}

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

/** The first few of a list that may be very long, and a button for more. */
export function Few<T>({
  all,
  first,
  className,
  children,
}: {
  all: readonly T[];
  first: number;
  className: string;
  children: (one: T) => ReactNode;
}) {
  const [most, setMost] = useState(first);
  return (
    <ul className={className}>
      {all.slice(0, most).map((one, at) => (
        <li key={at}>{children(one)}</li>
      ))}
      {all.length > most && (
        <li>
          <button type="button" className="text-button" onClick={() => setMost(most + 200)}>
            +{number(all.length - most)} more
          </button>
        </li>
      )}
    </ul>
  );
}

export function Warnings({
  warnings,
  tone = "warn",
}: {
  warnings: readonly string[];
  tone?: "warn" | "bad";
}) {
  if (!warnings.length) return null;
  return (
    <Notice tone={tone}>
      <Few all={warnings} first={5} className="stack remarks">
        {(text) => <Said text={text} />}
      </Few>
    </Notice>
  );
}

export function Meter({
  label,
  value,
  total,
  tone = "info",
}: {
  label: string;
  value: number;
  total: number;
  tone?: string;
}) {
  return (
    <div
      className={`meter ${tone}`}
      role="progressbar"
      aria-label={label}
      aria-valuenow={value}
      aria-valuemax={Math.max(total, 1)}
    >
      <i style={{ width: `${total ? (100 * value) / total : 0}%` }} />
    </div>
  );
}

export function Redirect({ to }: { to: string }) {
  useEffect(() => go(to, { replace: true }), [to]);
  return null;
}

export function useOffset(name = "offset"): [number, (offset: number) => void] {
  const given = Math.floor(Number(useParams().get(name)));
  return [given > 0 ? given : 0, (offset) => setParams({ [name]: offset ? String(offset) : null })];
}

export function Setting({
  name,
  about,
  children,
}: {
  name: string;
  about?: string;
  children: ReactNode;
}) {
  return (
    <div className="setting" role="group" aria-label={name}>
      <div>
        <b>{name}</b>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="stack">{children}</div>
    </div>
  );
}

/** A parameter of the address, as a field. */
export function TextParam({
  param,
  label,
  ...rest
}: {
  param: string;
  label: string;
  placeholder?: string;
  type?: "number";
  min?: number;
  max?: number;
}) {
  return (
    <label className="field">
      <input
        {...rest}
        aria-label={label}
        spellCheck={false}
        value={useParams().get(param) ?? ""}
        onChange={(event) => setParams({ [param]: event.target.value }, { replace: true })}
      />
    </label>
  );
}

/** A repeated parameter of the address that names assets. */
export function AssetsParam({ param, label }: { param: string; label: string }) {
  const ids = [...new Set(useParams().getAll(param))];
  const cards = useSubgraph(ids.length ? ids : undefined).data?.cards;
  const set = (ids: string[]) => setParams({ [param]: ids }, { replace: true });
  return (
    <>
      <AssetPicker label={label} onPick={({ id }) => set([...new Set([...ids, id])])} />
      {ids.length > 0 && (
        <Few all={ids} first={20} className="row chosen-assets">
          {(id) => {
            const name = cards?.find((card) => card.id === id)?.name ?? id;
            return (
              <span className="chip">
                {name}
                <button
                  type="button"
                  aria-label={`Remove ${name}`}
                  onClick={() => set(ids.filter((one) => one !== id))}
                >
                  <X aria-hidden />
                </button>
              </span>
            );
          }}
        </Few>
      )}
    </>
  );
}
