/** Buttons, and links that look like them. */
import { Check, Copy, LoaderCircle, type LucideIcon, X } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";

interface Look {
  look?: "plain" | "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
}

type Props = Look & ComponentProps<"button"> & { isBusy?: boolean };

/** A busy button ignores clicks, but is not disabled, so that it keeps the focus. */
export function Button({
  look = "plain",
  icon: Icon,
  label,
  isBusy,
  children,
  onClick,
  ...rest
}: Props) {
  return (
    <button
      type="button"
      className={`button ${look}${children ? "" : " icon"}`}
      aria-label={label}
      title={label}
      aria-busy={isBusy}
      onClick={isBusy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {isBusy ? <LoaderCircle className="spin" aria-hidden /> : Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function LinkButton({
  look = "plain",
  icon: Icon,
  label,
  children,
  ...rest
}: Look & ComponentProps<"a">) {
  return (
    <a
      className={`button ${look}${children ? "" : " icon"}`}
      aria-label={label}
      title={label}
      {...rest}
    >
      {Icon && <Icon aria-hidden />}
      {children}
    </a>
  );
}

export function CopyButton({
  text,
  label = "Copy",
  children,
}: {
  text: string;
  label?: string;
  children?: ReactNode;
}) {
  const [outcome, setOutcome] = useState<"Copied" | "Could not copy" | null>(null);
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome("Copied");
    } catch {
      setOutcome("Could not copy");
    }
    setTimeout(() => setOutcome(null), 1500);
  };
  return (
    <Button
      look={children ? "plain" : "quiet"}
      icon={outcome ? (outcome === "Copied" ? Check : X) : Copy}
      label={children ? undefined : (outcome ?? label)}
      onClick={() => void copy()}
    >
      {children && (outcome ?? children)}
    </Button>
  );
}
