/** The panel at the right of a picture, and its sections. */
import "./inspector.css";

import { X } from "lucide-react";
import type { ReactNode } from "react";

import { Button } from "../ui/Button";

export function Frame({
  head,
  onClose,
  children,
}: {
  head: ReactNode;
  onClose: () => void;
  children: ReactNode;
}) {
  return (
    <aside className="side inspector" aria-label="Inspector">
      <div className="inspector-head">
        <div className="stack tight">{head}</div>
        <Button look="quiet" icon={X} label="Close the inspector" onClick={onClose} />
      </div>
      {children}
    </aside>
  );
}

export function Section({ title, children }: { title?: ReactNode; children: ReactNode }) {
  return (
    <section className="inspector-section">
      {title && <h3 className="eyebrow">{title}</h3>}
      {children}
    </section>
  );
}

export function Notes({ notes }: { notes: string[] }) {
  return notes.map((note) => (
    <p key={note} className="muted said">
      {note}
    </p>
  ));
}
