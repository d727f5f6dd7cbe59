/** Controls for choosing and for filtering. */
import { ChevronDown, ChevronLeft, ChevronRight, Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId } from "react";

import { Button } from "./Button";
import { number } from "./words";

interface Choosing<T> {
  label: string;
  value: T;
  /** Each value, with what is shown for it. */
  options: readonly (readonly [T, ReactNode])[];
  onChange: (value: T) => void;
}

export function Select<T extends string>({ label, value, options, onChange }: Choosing<T>) {
  return (
    <label className="field select">
      <span aria-hidden>{label}</span>
      <select
        aria-label={label}
        value={value}
        onChange={(event) => onChange(event.target.value as T)}
      >
        {options.map(([one, shown]) => (
          <option key={one} value={one}>
            {shown}
          </option>
        ))}
      </select>
      <ChevronDown aria-hidden />
    </label>
  );
}

export function Segmented<T extends string>({ label, value, options, onChange }: Choosing<T>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map(([one, shown]) => (
        <button key={one} type="button" aria-pressed={one === value} onClick={() => onChange(one)}>
          {shown}
        </button>
      ))}
    </div>
  );
}

/** `children` is the chosen tab's content. */
export function Tabs<T extends string>({
  label,
  value,
  options,
  onChange,
  children,
}: Choosing<T> & { children: ReactNode }) {
  const id = useId();
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step) return;
    const [next] = options.at(
      (options.findIndex(([one]) => one === value) + step) % options.length,
    )!;
    onChange(next);
    document.getElementById(id + next)?.focus();
  };
  return (
    <>
      <div className="tabs" role="tablist" aria-label={label} onKeyDown={onKeyDown}>
        {options.map(([one, shown]) => (
          <button
            key={one}
            id={id + one}
            type="button"
            role="tab"
            aria-selected={one === value}
            tabIndex={one === value ? 0 : -1}
            onClick={() => onChange(one)}
          >
            {shown}
          </button>
        ))}
      </div>
      <div
        key={value}
        className="tab-panel"
        role="tabpanel"
        aria-labelledby={id + value}
        tabIndex={0}
      >
        {children}
      </div>
    </>
  );
}

export function FilterField({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <label className="field filter">
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        spellCheck={false}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </label>
  );
}

interface Paging {
  offset: number;
  size: number;
  total: number;
  onChange: (offset: number) => void;
}

/** Nothing, if there is only one page. */
export function Pager({ offset, size, total, onChange }: Paging) {
  if (total <= size && !offset) return null;
  return (
    <div className="pager">
      <span role="status">
        {number(Math.min(offset + 1, total))}–{number(Math.min(offset + size, total))} of{" "}
        {number(total)}
      </span>
      <Button
        look="quiet"
        icon={ChevronLeft}
        label="Previous page"
        disabled={!offset}
        onClick={() => onChange(Math.max(0, offset - size))}
      />
      <Button
        look="quiet"
        icon={ChevronRight}
        label="Next page"
        disabled={offset + size >= total}
        onClick={() => onChange(offset + size)}
      />
    </div>
  );
}
