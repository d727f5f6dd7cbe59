/** Light or dark: as the system is, until the user chooses. */
import { useSyncExternalStore } from "react";

import { recall, remember } from "./saved";

export type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const listeners = new Set<() => void>();
let chosen = recall("theme");

const systemTheme = (): Theme => (system.matches ? "dark" : "light");
const current = (): Theme => (chosen === "light" || chosen === "dark" ? chosen : systemTheme());

function apply() {
  document.documentElement.dataset.theme = current();
  for (const listener of listeners) listener();
}

export function followTheme() {
  system.addEventListener("change", apply);
  apply();
}

/** To choose the system's theme is to follow the system again. */
export function chooseTheme(theme: Theme) {
  chosen = theme === systemTheme() ? null : theme;
  remember("theme", chosen);
  apply();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function useTheme(): Theme {
  return useSyncExternalStore(subscribe, current);
}

/** The present value of a token such as `--accent`, for a canvas or a file, which have no CSS. */
export function token(name: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}
