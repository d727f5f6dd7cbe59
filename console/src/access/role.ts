/** Who is signed in, and what their role lets them do. */
import { useQuery } from "@tanstack/react-query";

import { type Schemas, WHOAMI } from "../api/client";

export type Role = Schemas["Whoami"]["may"][number];

export function useWhoami() {
  return useQuery(WHOAMI).data;
}

/** Why the user may not do what takes this role, if they may not. The server has the last word. */
export function useBar(needs: Role): string | undefined {
  const me = useWhoami();
  if (!me || me.may.includes(needs)) return undefined;
  return `This takes the role ${needs}, and you are signed in as ${me.role}.`;
}
