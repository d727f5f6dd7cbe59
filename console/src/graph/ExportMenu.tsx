/** Save a selection as SVG, PNG, JSON or Mermaid. */
import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";

import { answer, api, type Schemas } from "../api/client";
import { Button } from "../ui/Button";
import { download } from "../ui/download";
import { Popover } from "../ui/Popover";
import { Failed, Notice } from "../ui/states";
import { pngOf } from "./png";

/** Something that can be exported. Its pictures are the server's, unless it can `draw` its own. */
export interface Scope {
  title: string;
  about: string;
  /** What to ask the server for. Without it, there are only pictures. */
  order?: Omit<Schemas["ExportOrder"], "format">;
  draw?: () => string;
}

const FORMATS = { SVG: "svg", PNG: "png", JSON: "json", Mermaid: "mmd" } as const;
type Format = keyof typeof FORMATS;

async function fileOf(
  scope: Scope,
  format: Format,
): Promise<{ file: Blob; warning?: string | null }> {
  const { order, draw } = scope;
  if (format === "PNG") return { file: await pngOf((await fileOf(scope, "SVG")).file) };
  if (format === "SVG" && draw) return { file: new Blob([draw()], { type: "image/svg+xml" }) };
  const body = { ...order, format: format.toLowerCase() as Schemas["ExportOrder"]["format"] };
  const call = api.POST("/api/console/export", { body, parseAs: "blob" });
  return { file: await answer(call), warning: (await call).response.headers.get("Lineal-Warning") };
}

/** `name` is the file's, less its extension. */
export function ExportMenu({ name, scopes }: { name: string; scopes: Scope[] }) {
  return (
    <Popover name="Export" icon={Download}>
      {(close) => <Choices name={name} scopes={scopes} close={close} />}
    </Popover>
  );
}

function Choices({ name, scopes, close }: { name: string; scopes: Scope[]; close: () => void }) {
  const { mutate, variables, isPending, data, error } = useMutation({
    mutationFn: ([scope, format]: [Scope, Format]) => fileOf(scope, format),
    onSuccess: ({ file, warning }, [, format]) => {
      download(`${name}.${FORMATS[format]}`, file);
      if (!warning) close();
    },
  });
  return (
    <div className="export stack padded">
      {scopes.map((scope) => (
        <div key={scope.title} role="group" aria-label={scope.title}>
          <b>{scope.title}</b>
          <p className="muted">{scope.about}</p>
          <div className="row">
            {(Object.keys(FORMATS) as Format[])
              .slice(0, scope.order ? undefined : 2)
              .map((format) => (
                <Button
                  key={format}
                  isBusy={
                    isPending && variables[0].title === scope.title && variables[1] === format
                  }
                  onClick={() => mutate([scope, format])}
                >
                  {format}
                </Button>
              ))}
          </div>
        </div>
      ))}
      {error && <Failed error={error} isInline />}
      {data?.warning && <Notice tone="warn">{data.warning}</Notice>}
    </div>
  );
}
