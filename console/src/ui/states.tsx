/** What stands in for content that is loading, absent or failed. */
import type { UseQueryResult } from "@tanstack/react-query";
import {
  CircleAlert,
  Info,
  LoaderCircle,
  type LucideIcon,
  RotateCw,
  TriangleAlert,
} from "lucide-react";
import type { ReactNode } from "react";

import { Problem } from "../api/client";
import { Button } from "./Button";
import { Prose } from "./words";

/** It appears only if the wait is long enough to notice. */
export function Loading({ label = "Loading" }: { label?: string }) {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spin" aria-hidden />
      {label}…
    </div>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="state">
      <span className="state-icon">
        <Icon aria-hidden />
      </span>
      <p className="state-title">{title}</p>
      {children && <div className="state-text">{children}</div>}
      {action}
    </div>
  );
}

const NOTICE_ICONS = { info: Info, warn: TriangleAlert, bad: CircleAlert };

export function Notice({
  tone = "info",
  children,
}: {
  tone?: keyof typeof NOTICE_ICONS;
  children: ReactNode;
}) {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      <Icon aria-hidden />
      <div>{children}</div>
    </div>
  );
}

/** `isInline`: beside the form that caused it, rather than in place of a view. */
export function Failed({
  error,
  retry,
  isInline,
}: {
  error: Error;
  retry?: () => unknown;
  isInline?: boolean;
}) {
  const notice = (
    <Notice tone="bad">
      <p className="said">
        <b>{error.message}</b>
      </p>
      {error instanceof Problem && error.hint && (
        <p className="said">
          <Prose text={error.hint} />
        </p>
      )}
    </Notice>
  );
  if (isInline) return notice;
  return (
    <div className="state">
      {notice}
      {retry && (
        <Button icon={RotateCw} onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </div>
  );
}

/** A query's data, or its wait, or its failure. */
export function Loaded<T>({
  query,
  label,
  children,
}: {
  query: UseQueryResult<T>;
  label?: string;
  children: (data: T) => ReactNode;
}) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? (
    <Failed error={query.error} retry={query.refetch} />
  ) : (
    <Loading label={label} />
  );
}
