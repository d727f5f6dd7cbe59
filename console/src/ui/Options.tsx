/** A list that is steered from a text field by the arrow keys. */
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";

export interface Option {
  value: string;
  group?: string;
  content: ReactNode;
}

/** An Enter that comes before the options are settled waits for them, as quick typists expect. */
export function useOptions(options: Option[], isSettled: boolean, choose: (value: string) => void) {
  const id = useId();
  const [marked, mark] = useState<string | null>(null);
  const isAwaited = useRef(false);
  const active = Math.max(
    0,
    options.findIndex(({ value }) => value === marked),
  );
  const value = options[active]?.value;
  useEffect(() => {
    if (!isAwaited.current || !isSettled) return;
    isAwaited.current = false;
    if (value !== undefined) choose(value);
  });
  useEffect(() => {
    document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [id, active]);
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.nativeEvent.isComposing || (!step && event.key !== "Enter")) return;
    event.preventDefault();
    if (step) mark(options.at((active + step) % options.length)?.value ?? null);
    else if (!isSettled) isAwaited.current = true;
    else if (value !== undefined) choose(value);
  };
  const input = {
    role: "combobox",
    autoComplete: "off",
    spellCheck: false,
    "aria-autocomplete": "list" as const,
    "aria-expanded": options.length > 0,
    "aria-controls": options.length ? id : undefined,
    "aria-activedescendant": options.length ? `${id}-${active}` : undefined,
    onKeyDown,
    onInput: () => mark(null),
  };
  return { id, options, active, mark, choose, input };
}

export function Options({
  list,
  nothing,
}: {
  list: ReturnType<typeof useOptions>;
  nothing: string;
}) {
  const { id, options, active, mark, choose } = list;
  if (!options.length) {
    return (
      <p className="options nothing" role="status">
        {nothing}
      </p>
    );
  }
  const groups = [...new Set(options.map(({ group }) => group))];
  return (
    // The field keeps the focus when an option is clicked.
    <div
      className="options"
      id={id}
      role="listbox"
      aria-label="Matches"
      onMouseDown={(event) => event.preventDefault()}
    >
      {groups.map((group) => (
        <div key={group ?? ""} role="group" aria-label={group}>
          {group && (
            <div className="eyebrow" aria-hidden>
              {group}
            </div>
          )}
          {options.map(
            (option, at) =>
              option.group === group && (
                <div
                  key={option.value}
                  id={`${id}-${at}`}
                  role="option"
                  aria-selected={at === active}
                  onMouseMove={() => mark(option.value)}
                  onClick={() => choose(option.value)}
                >
                  {option.content}
                </div>
              ),
          )}
        </div>
      ))}
    </div>
  );
}
