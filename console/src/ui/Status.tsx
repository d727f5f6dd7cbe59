/** A status, told by a word and a shape as well as by colour. */
import {
  Ban,
  Check,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleMinus,
  CirclePause,
  CircleStop,
  CircleX,
  LoaderCircle,
  type LucideIcon,
  OctagonAlert,
  TriangleAlert,
  Zap,
} from "lucide-react";
import { createElement } from "react";

export type Tone = "good" | "warn" | "bad" | "info" | "neutral";

const LOOKS: [string, Tone, LucideIcon][] = [
  ["verified succeeded passed complete caught intact sound", "good", CircleCheck],
  ["crashed", "info", Zap],
  ["stopped", "warn", CircleStop],
  ["approved", "info", Check],
  ["running", "info", LoaderCircle],
  ["unchecked kept", "neutral", Check],
  ["warned affected stale", "warn", TriangleAlert],
  ["waiting", "warn", CirclePause],
  ["failed missed aborted altered", "bad", CircleX],
  ["damaged missing", "bad", OctagonAlert],
  ["blocked invalid dropped", "neutral", Ban],
  ["skipped harmless", "neutral", CircleMinus],
  ["pending saved", "neutral", CircleDashed],
];

export function lookOf(value: string): { tone: Tone; icon: LucideIcon } {
  const found = LOOKS.find(([values]) => values.split(" ").includes(value));
  return { tone: found?.[1] ?? "neutral", icon: found?.[2] ?? CircleDot };
}

/** `value` is a status of a step, run, check, fault or asset. `label` is shown in its place. */
export function Status({ value, label = value }: { value: string; label?: string }) {
  const { tone, icon } = lookOf(value);
  return (
    <span className={`status ${tone}`}>
      {createElement(icon, { "aria-hidden": true, className: value === "running" ? "spin" : "" })}
      {label}
    </span>
  );
}
