/** Numbers, times and the server's sentences, as people read them. */
import { Fragment } from "react";

export function number(value: number | string): string {
  // A 64-bit integer arrives as a string.
  return (typeof value === "string" ? BigInt(value) : value).toLocaleString("en-US");
}

export function count(value: number, noun: string, plural = `${noun}s`): string {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function some(names: readonly string[], most = 3): string {
  const more = names.length > most ? ` and ${number(names.length - most)} more` : "";
  return names.slice(0, most).join(", ") + more;
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A finding such as "it is missing", as a sentence. */
export function sentence(text: string): string {
  const said = text.replace(/^(it|its|a|an|the|there|whatever|in|only|tied|restored) /, capital);
  return /[.!?…]$/.test(said) ? said : `${said}.`;
}

export function duration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

function ago(time: Date): string {
  const seconds = (Date.now() - time.getTime()) / 1000;
  if (seconds < -60 || seconds > 14 * 86_400) {
    return time.toLocaleDateString("en-GB", { dateStyle: "medium" });
  }
  const [unit, size] = UNITS.find(([, size]) => seconds >= size) ?? [];
  return unit && size ? `${count(Math.floor(seconds / size), unit)} ago` : "just now";
}

/** How long ago, with the exact time on hover; or with `isExact`, the other way round. */
export function Time({ at, isExact }: { at: string; isExact?: boolean }) {
  const time = new Date(at);
  if (Number.isNaN(time.getTime())) return at;
  const exact = `${time.toISOString().slice(0, 19).replace("T", " ")} UTC`;
  return (
    <time dateTime={at} title={isExact ? ago(time) : exact}>
      {isExact ? exact : ago(time)}
    </time>
  );
}

/** Text in which `backticks` mark what to type. */
export function Prose({ text }: { text: string }) {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

export function place({ file, line }: { file: string | null; line: number | null }): string {
  return file && line ? `${file}:${line}` : (file ?? "");
}

/** A long name, which wraps after a separator rather than in a word. */
export function Breakable({ text }: { text: string }) {
  return text.split(/(?<=[/_.])(?![/_.])/).map((part, at) => (
    <Fragment key={at}>
      {part}
      <wbr />
    </Fragment>
  ));
}
