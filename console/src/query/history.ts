/** The queries that this browser has run in a workspace, newest first. */
import { useCallback, useMemo, useState } from "react";

import { recall, remember } from "../shell/saved";

const MOST = 30;

function recalled(key: string): string[] {
  const saved = recall(key);
  return Array.isArray(saved) ? saved.filter((one) => typeof one === "string") : [];
}

export function useHistory(workspace: string | undefined) {
  const key = `queries:${workspace}`;
  const [changed, setChanged] = useState<string[]>();
  const save = useCallback(
    (queries: string[]) => {
      remember(key, queries);
      setChanged(queries);
    },
    [key],
  );
  return {
    queries: useMemo(() => changed ?? recalled(key), [changed, key]),
    add: (cypher: string) => save([...new Set([cypher, ...recalled(key)])].slice(0, MOST)),
    clear: () => save([]),
  };
}
