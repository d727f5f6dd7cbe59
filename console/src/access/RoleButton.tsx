/** A button for what only some may do. Others can still reach it, and are told why not. */
import type { ComponentProps } from "react";

import { Button } from "../ui/Button";
import { type Role, useBar } from "./role";

type Props = ComponentProps<typeof Button> & {
  needs: Role;
  /** A reason against it, other than the role. */
  objection?: string | null;
};

export function RoleButton({ needs, objection, ...rest }: Props) {
  const why = useBar(needs) ?? objection;
  if (!why) return <Button {...rest} />;
  return <Button {...rest} aria-disabled title={why} onClick={(event) => event.preventDefault()} />;
}
