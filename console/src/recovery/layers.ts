/** Which layer of a plan's picture each step is in. */

/** What is kept comes first, in as many layers as it needs for its links to run forwards. */
export function layersOf(
  steps: { id: string; wave: number }[],
  parents: Record<string, string[]>,
): Map<string, number> {
  const kept = new Set(steps.filter(({ wave }) => !wave).map(({ id }) => id));
  const heights = new Map<string, number>();
  const heightOf = (id: string): number => {
    if (!heights.has(id)) {
      heights.set(id, 0); // In case of a cycle.
      const children = [...kept].filter((one) => one !== id && parents[one]?.includes(id));
      heights.set(id, Math.max(0, ...children.map((child) => heightOf(child) + 1)));
    }
    return heights.get(id)!;
  };
  const last = Math.max(0, ...[...kept].map(heightOf));
  return new Map(steps.map(({ id, wave }) => [id, wave ? last + wave : last - heightOf(id)]));
}
