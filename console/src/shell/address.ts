/** The address bar, which holds the state of every view. */
import { useEffect, useMemo, useSyncExternalStore } from "react";

/** An empty value takes a parameter away. */
export type Changes = Record<string, string | readonly string[] | null | undefined>;

const listeners = new Set<() => void>();

function subscribe(listener: () => void) {
  listeners.add(listener);
  addEventListener("popstate", listener);
  return () => {
    listeners.delete(listener);
    removeEventListener("popstate", listener);
  };
}

/** With `replace`, the back button passes over the address that is left. */
export function go(href: string, { replace = false } = {}) {
  if (new URL(href, location.href).href === location.href) return;
  history[replace ? "replaceState" : "pushState"](null, "", href);
  for (const listener of listeners) listener();
}

export function usePath(): string {
  return useSyncExternalStore(subscribe, () => location.pathname);
}

export function useParams(): URLSearchParams {
  const search = useSyncExternalStore(subscribe, () => location.search);
  return useMemo(() => new URLSearchParams(search), [search]);
}

/** Sorted, so that one view has one address. */
export function href(path: string, changes: Changes = {}, search = ""): string {
  const params = new URLSearchParams(search);
  for (const [name, value] of Object.entries(changes)) {
    params.delete(name);
    for (const one of [value ?? []].flat()) if (one) params.append(name, one);
  }
  params.sort();
  return params.size ? `${path}?${params}` : path;
}

/** Change some parameters of the present view. */
export function setParams(changes: Changes, options?: { replace?: boolean }) {
  go(href(location.pathname, changes, location.search), options);
}

export function assetHref(id: string, changes?: Changes): string {
  return href(`/assets/${encodeURIComponent(id)}`, changes);
}

/** A parameter that has a few values, of which the first is the default. */
export function useChoice<T extends string>(
  name: string,
  values: readonly [T, ...T[]],
): [T, (value: T) => void] {
  const given = useParams().get(name);
  return [
    values.find((value) => value === given) ?? values[0],
    (value) => setParams({ [name]: value === values[0] ? null : value }),
  ];
}

/** Let a plain link to another view be followed without loading the page again. */
export function followLinks() {
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a") : null;
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!link || !isPlain || event.defaultPrevented || link.target || link.hash) return;
    const isView =
      link.origin === location.origin && !/^\/(api\/|static\/|sign-in$)/.test(link.pathname);
    if (!isView || link.hasAttribute("download")) return;
    event.preventDefault();
    go(link.href);
  });
}

/** Where a list's page starts. */
export function useOffset(name = "offset"): [number, (offset: number) => void] {
  const given = Math.floor(Number(useParams().get(name)));
  return [
    given > 0 && Number.isSafeInteger(given) ? given : 0,
    (offset) => setParams({ [name]: offset ? String(offset) : null }),
  ];
}

export function Redirect({ to }: { to: string }) {
  useEffect(() => go(to, { replace: true }), [to]);
  return null;
}
