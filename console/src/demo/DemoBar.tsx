/** On the demo alone: whether it has an outage, and the buttons that break and reset it. */
import "./demo.css";

import { useMutation, useQuery } from "@tanstack/react-query";
import { ArrowRight, RotateCcw, Zap } from "lucide-react";
import { useEffect, useRef, useState } from "react";

import { RoleButton } from "../access/RoleButton";
import { answer, api, cache } from "../api/client";
import { CONDITION, useCondition } from "../api/work";
import { usePath } from "../shell/address";
import { LinkButton } from "../ui/Button";
import { Confirmation } from "../ui/Confirmation";
import { Failed } from "../ui/states";
import { Status } from "../ui/Status";
import { some } from "../ui/words";

const KEY = ["work", "demo"];

const CHANGES = {
  break: {
    title: "Break the demo?",
    verb: "Break it",
    effect:
      "This drops raw.orders, empties three tables, and spoils the churn model and the dashboard. A healthy snapshot is there to recover from.",
  },
  reset: {
    title: "Reset the demo?",
    verb: "Reset it",
    effect:
      "This makes the shop's warehouse and files anew. Code that you have edited is set aside in .lineal/before-reset. Plans and runs stay.",
  },
};

export function DemoBar() {
  const { data } = useQuery({
    queryKey: KEY,
    queryFn: () => answer(api.GET("/api/console/demo")),
    // It can be broken or recovered from a terminal.
    refetchInterval: ({ state }) => (state.data?.is_demo ? 4000 : false),
  });
  const isBroken = data?.is_broken;
  const was = useRef(isBroken);
  useEffect(() => {
    if (was.current !== undefined && was.current !== isBroken)
      void cache.invalidateQueries({ queryKey: CONDITION });
    was.current = isBroken;
  }, [isBroken]);
  const [asked, ask] = useState<keyof typeof CHANGES | null>(null);
  if (!data?.is_demo) return null;
  return (
    <section className="demo-bar" aria-label="Demo">
      <b>Demo</b>
      <Health isBroken={data.is_broken} />
      <RoleButton needs="admin" look="quiet" icon={Zap} onClick={() => ask("break")}>
        Break…
      </RoleButton>
      <RoleButton needs="admin" look="quiet" icon={RotateCcw} onClick={() => ask("reset")}>
        Reset…
      </RoleButton>
      {asked && <Change change={asked} onClose={() => ask(null)} />}
    </section>
  );
}

/** The visitor may have broken something of their own, of which only the condition tells. */
function Health({ isBroken }: { isBroken: boolean }) {
  const { data, isPending, isFetching } = useCondition();
  const isRecovering = /^\/(recovery|plans|runs)/.test(usePath());
  const damaged = data?.assets.filter(({ state }) => state === "damaged") ?? [];
  const safe = "A made-up shop, which is safe to break.";
  const [value, label, story] = isBroken
    ? [
        "damaged",
        "outage",
        "A clean-up script dropped raw.orders, and the nightly jobs ran all the same.",
      ]
    : isPending || (isFetching && damaged.length)
      ? ["pending", "looking", safe]
      : damaged.length
        ? ["damaged", "outage", `There is damage, in ${some(damaged.map(({ name }) => name))}.`]
        : ["sound", "no outage", safe];
  return (
    <>
      <p role="status">
        <Status value={value} label={label} />
        {story}
      </p>
      {value === "damaged" && !isRecovering && (
        <LinkButton look="primary" icon={ArrowRight} href="/recovery">
          Recover it
        </LinkButton>
      )}
    </>
  );
}

function Change({ change, onClose }: { change: keyof typeof CHANGES; onClose: () => void }) {
  const { title, verb, effect } = CHANGES[change];
  const changing = useMutation({
    mutationFn: () => answer(api.POST(`/api/console/demo/${change}`, { body: { confirm: true } })),
    onSuccess: (state) => {
      cache.setQueryData(KEY, state);
      void cache.invalidateQueries();
      onClose();
    },
  });
  return (
    <Confirmation
      title={title}
      verb={verb}
      look="danger"
      isSent={changing.isPending}
      onConfirm={() => changing.mutate()}
      onCancel={onClose}
    >
      <p>{effect}</p>
      {changing.error && <Failed error={changing.error} isInline />}
    </Confirmation>
  );
}
