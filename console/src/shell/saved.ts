/** What this browser remembers. Storage may be blocked or full, and the console does without. */

export function recall(key: string): unknown {
  try {
    return JSON.parse(localStorage.getItem(`lineal.${key}`) ?? "null");
  } catch {
    return null;
  }
}

export function remember(key: string, value: unknown) {
  try {
    localStorage.setItem(`lineal.${key}`, JSON.stringify(value));
  } catch {
    // It lasts as long as the page, then.
  }
}
