/** Nodes, relationships and paths, as a query's rows hold them. */

type Fields = Record<string, unknown>;

export const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isNode = (value: unknown): value is Fields & { id: string; label: string } =>
  isObject(value) && typeof value.label === "string" && typeof value.id === "string";

export const isRelationship = (
  value: unknown,
): value is { type: string; source: string; target: string } =>
  isObject(value) &&
  [value.type, value.source, value.target].every((one) => typeof one === "string");

export const isPath = (value: unknown): value is { nodes: unknown[]; relationships: unknown[] } =>
  isObject(value) && Array.isArray(value.nodes) && Array.isArray(value.relationships);

const BETWEEN_ASSETS = ["FEEDS", "READS", "WRITES", "USES", "CHANGED"];
// What the server takes in one request.
const [MOST_ASSETS, LONGEST_NAME] = [2000, 400];

/** The ids of the assets that rows hold whole; or if they hold none, the texts that may name some. */
export function assetsIn(rows: unknown[][]): { assets: string[]; areWhole: boolean } {
  const [ids, texts] = [new Set<string>(), new Set<string>()];
  const visit = (value: unknown) => {
    if (isNode(value)) {
      if (value.label === "Asset") ids.add(value.id);
      if (value.label === "Column") ids.add(String(value.asset));
    } else if (isRelationship(value)) {
      if (BETWEEN_ASSETS.includes(value.type)) ids.add(value.source).add(value.target);
    } else if (typeof value === "string") {
      if (value && value.length <= LONGEST_NAME && !value.includes("\0")) texts.add(value);
    } else if (typeof value === "object" && value !== null) {
      Object.values(value).forEach(visit);
    }
  };
  visit(rows);
  return { assets: [...(ids.size ? ids : texts)].slice(0, MOST_ASSETS), areWhole: ids.size > 0 };
}
