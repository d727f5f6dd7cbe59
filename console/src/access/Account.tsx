/** Who is signed in, the way out, and the way back in. */
import "./access.css";

import { useMutation } from "@tanstack/react-query";
import { LogIn, LogOut, UserRound } from "lucide-react";
import { useState } from "react";

import { answer, api } from "../api/client";
import { href, useParams, usePath } from "../shell/address";
import { Button, LinkButton } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { Facts } from "../ui/Page";
import { Failed } from "../ui/states";
import { Status } from "../ui/Status";
import { Time } from "../ui/words";
import { type Role, useWhoami } from "./role";

const DEEDS: Record<Role, string> = {
  producer: "send events",
  viewer: "read",
  operator: "scan, plan and run",
  approver: "approve",
  admin: "manage tokens",
};

/** Nothing, on a server with no sign-in. */
export function Account() {
  const me = useWhoami();
  const [isOpen, setOpen] = useState(false);
  const leaving = useMutation({
    mutationFn: () => answer(api.POST("/api/v1/sign-out")),
    onSuccess: () => location.assign("/sign-in"),
  });
  if (!me || me.via === "account") return null;
  const leave = (
    <Button icon={LogOut} isBusy={leaving.isPending} onClick={() => leaving.mutate()}>
      Sign out
    </Button>
  );
  return (
    <div className="account">
      <Button
        look="quiet"
        icon={UserRound}
        label={`Signed in as ${me.name}, ${me.role}`}
        onClick={() => setOpen(true)}
      >
        <span>{me.name}</span> <span className="chip">{me.role}</span>
      </Button>
      {isOpen && (
        <Dialog title="Signed in" actions={leave} onClose={() => setOpen(false)}>
          <Facts
            facts={[
              ["Name", me.name],
              ["Role", me.role],
              ["You may", me.may.map((role) => DEEDS[role]).join("; ")],
              ["Until", me.until && <Time at={me.until} isExact />],
            ]}
          />
          {leaving.error && <Failed error={leaving.error} isInline />}
        </Dialog>
      )}
    </div>
  );
}

/** The view stays, since it may hold what someone was reading or typing. */
export function SignedOut() {
  const path = usePath();
  const params = useParams();
  const next = params.size ? `${path}?${params}` : path;
  return (
    <div className="lost" role="alert">
      <Status value="failed" label="You are not signed in" />
      The session has ended, or the server now asks for a token. What is shown may be out of date.
      <LinkButton look="primary" icon={LogIn} href={href("/sign-in", { next })}>
        Sign in
      </LinkButton>
    </div>
  );
}
