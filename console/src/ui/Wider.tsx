/** A button that opens, in a wide dialog, what a side panel has too little room for. */
import { Maximize2 } from "lucide-react";
import { type ReactNode, useState } from "react";

import { Button } from "./Button";
import { Dialog } from "./Dialog";

export function Wider({ title, children }: { title: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button icon={Maximize2} onClick={() => setOpen(true)}>
        Read it wider
      </Button>
      {isOpen && (
        <Dialog title={title} isWide onClose={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}
