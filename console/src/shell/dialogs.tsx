/** The dialogs of the top bar, other than search. */
import { Download } from "lucide-react";
import { useState } from "react";

import { Button, CopyButton } from "../ui/Button";
import { Code } from "../ui/Code";
import { Dialog } from "../ui/Dialog";
import { download } from "../ui/download";
import { viewState } from "./viewState";

export function StateDialog({ onClose }: { onClose: () => void }) {
  const [state] = useState(viewState);
  const save = () => download("view.json", new Blob([state], { type: "application/json" }));
  return (
    <Dialog
      title="This view as JSON"
      isWide
      onClose={onClose}
      actions={
        <>
          <CopyButton text={location.href}>Copy link</CopyButton>
          <Button icon={Download} onClick={save}>
            Download
          </Button>
        </>
      }
    >
      <p className="muted">
        The same address gives the same JSON, while the workspace is the same.
      </p>
      <Code language="json" label="The view's state" text={state} />
    </Dialog>
  );
}

const KEYS: [string[], string][] = [
  [["/"], "Search assets, columns and owners"],
  [["Ctrl", "K"], "The same, even while typing (⌘ K on a Mac)"],
  [["Tab"], "Move among a graph's cards and their buttons"],
  [["↑", "↓"], "Move among a card's columns; Enter follows one"],
  [["←", "↑", "→", "↓"], "Pan a graph"],
  [["+", "−"], "Zoom a graph"],
  [["0"], "Fit a graph to the screen"],
  [["Esc"], "Let go of a column, or close a dialog or the inspector"],
  [["Ctrl", "Enter"], "Run a query"],
  [["?"], "Show these keys"],
];

export function KeysDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl className="facts">
        {KEYS.map(([keys, does]) => (
          <div key={does}>
            <dt className="row tight">
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
