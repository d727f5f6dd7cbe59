/** SQL with its own line breaks, which can be opened wider than the inspector. */
import { Maximize2 } from "lucide-react";
import { useState } from "react";

import { Button } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";

export function Listing({ title, sql }: { title: string; sql: string }) {
  const [isOpen, setOpen] = useState(false);
  const code = <Code language="sql" label={title} text={sql} />;
  return (
    <>
      <div className="listing">{code}</div>
      <Button icon={Maximize2} onClick={() => setOpen(true)}>
        Read it wider
      </Button>
      {isOpen && (
        <Dialog title={title} isWide onClose={() => setOpen(false)}>
          {code}
        </Dialog>
      )}
    </>
  );
}
