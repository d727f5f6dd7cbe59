/** A button that opens a small panel beneath it. */
import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { Button } from "./Button";

interface Props {
  name: string;
  icon: LucideIcon;
  children: (close: () => void) => ReactNode;
}

export function Popover({ name, icon, children }: Props) {
  const [isOpen, setOpen] = useState(false);
  const ref = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isOpen) return;
    const leave = (event: Event) => ref.current?.contains(event.target as Node) || setOpen(false);
    const watching = new AbortController();
    for (const type of ["pointerdown", "focusin"]) {
      document.addEventListener(type, leave, { capture: true, signal: watching.signal });
    }
    return () => watching.abort();
  }, [isOpen]);
  return (
    <div
      className="popover"
      ref={ref}
      onKeyDown={(event) => {
        if (event.key !== "Escape" || !isOpen) return;
        event.stopPropagation();
        setOpen(false);
        event.currentTarget.querySelector("button")?.focus();
      }}
    >
      <Button icon={icon} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {name}
      </Button>
      {isOpen && (
        <div className="popup" role="group" aria-label={name}>
          {children(() => setOpen(false))}
        </div>
      )}
    </div>
  );
}
