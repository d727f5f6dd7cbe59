/** A dialog that asks before it sends a request. One that is sent cannot be called back. */
import type { ComponentProps, ReactNode } from "react";

import { Button } from "./Button";
import { Dialog } from "./Dialog";

interface Props extends Pick<ComponentProps<typeof Button>, "look" | "icon"> {
  title: string;
  verb: string;
  isSent: boolean;
  onConfirm: () => void;
  onCancel: () => void;
  children: ReactNode;
}

export function Confirmation({
  title,
  verb,
  isSent,
  onConfirm,
  onCancel,
  children,
  ...look
}: Props) {
  const actions = (
    <>
      <span className="row muted" role="status">
        {isSent && "Under way. It can no longer be cancelled."}
      </span>
      {!isSent && <Button onClick={onCancel}>Cancel</Button>}
      <Button {...look} isBusy={isSent} onClick={onConfirm}>
        {verb}
      </Button>
    </>
  );
  return (
    <Dialog title={title} actions={actions} onClose={isSent ? undefined : onCancel}>
      {children}
    </Dialog>
  );
}
