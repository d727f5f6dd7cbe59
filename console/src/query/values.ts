/** Nodes, relationships and paths, as a query's rows hold them. */

type Fields = Record<string, unknown>;
export type Node = Fields & { id: string; label: string };

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isNode = (value: unknown): value is Node =>
  isObject(value) && typeof value.label === "string" && typeof value.id === "string";

export const isRelationship = (
  value: unknown,
): value is Fields & { type: string; source: string; target: string } =>
  isObject(value) &&
  [value.type, value.source, value.target].every((one) => typeof one === "string");

export const isPath = (value: unknown): value is { nodes: unknown[]; relationships: unknown[] } =>
  isObject(value) && Array.isArray(value.nodes) && Array.isArray(value.relationships);

export function nameOf({ id, name, actor, asset }: Node): string {
  // A column goes by its table too, whose name ends its id.
  const table = typeof asset === "string" ? `${asset.split("/").at(-1)}.` : "";
  return table + ([name, actor].find((one) => typeof one === "string") ?? id);
}
