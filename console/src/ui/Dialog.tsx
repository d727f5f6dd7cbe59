/** Modal dialogs. The browser's own element keeps the focus inside, and closes on Escape. */
import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";

import { Button } from "./Button";

interface Opened {
  /** Without it, there is no way to close the dialog. */
  onClose?: () => void;
  children: ReactNode;
}

/** It is open for as long as it is rendered. */
export function Modal({
  label,
  className,
  onClose,
  children,
}: Opened & { label: string; className: string }) {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current!;
    dialog.showModal();
    // Closing gives the focus back, which merely removing the element would not.
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={className}
      aria-label={label}
      onCancel={onClose ?? ((event) => event.preventDefault())}
      onKeyDown={(event) => {
        event.stopPropagation();
        // A browser lets `cancel` be refused only once in a row.
        if (!onClose && event.key === "Escape") event.preventDefault();
      }}
      onMouseDown={(event) => event.target === event.currentTarget && onClose?.()}
    >
      {children}
    </dialog>
  );
}

export function Dialog({
  title,
  actions,
  isWide,
  onClose,
  children,
}: Opened & { title: string; actions?: ReactNode; isWide?: boolean }) {
  return (
    <Modal label={title} className={isWide ? "dialog wide" : "dialog"} onClose={onClose}>
      <div className="dialog-head">
        <h2>{title}</h2>
        <Button look="quiet" icon={X} label="Close" disabled={!onClose} onClick={onClose} />
      </div>
      <div className="dialog-body stack">{children}</div>
      {actions && <div className="dialog-foot">{actions}</div>}
    </Modal>
  );
}
