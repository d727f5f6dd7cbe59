/** Read the workspace's own sources again. */
import { useMutation } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Failed } from "../ui/states";
import { count } from "../ui/words";

export function ScanButton({ name }: { name: string }) {
  const { mutate, reset, isPending, data, error } = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/scan", { body: {} })),
    onSuccess: () => cache.invalidateQueries({ queryKey: ["graph"] }),
  });
  return (
    <div className="row">
      <span className="muted" role="status">
        {data && `Scanned: ${count(data.assets, "asset")}.`}
      </span>
      <RoleButton needs="operator" icon={RefreshCw} isBusy={isPending} onClick={() => mutate()}>
        {name}
      </RoleButton>
      {error && (
        <Dialog title="The scan failed, and changed nothing" onClose={reset}>
          <Failed error={error} isInline />
        </Dialog>
      )}
    </div>
  );
}
