/** What can be drawn of a query's rows. */
import type { Others } from "../graph/Explorer";
import { bareCard, type Card, type Link, type Scene } from "../graph/types";
import { keyOf } from "../layouts/geometry";
import { isNode, isRelationship, nameOf, type Node } from "./values";

const LINEAGE = ["FEEDS", "READS", "WRITES", "USES", "CHANGED"];
const [MOST_ASSETS, MOST_CARDS, LONGEST_NAME] = [2000, 300, 400];

export interface Contents {
  /** The ids of the assets that the rows hold; or if they hold no nodes, texts that may name some. */
  assets: string[];
  hasNodes: boolean;
  others: Others;
}

export function contentsOf(rows: unknown[][]): Contents {
  const [ids, texts] = [new Set<string>(), new Set<string>()];
  const others: Others = new Map();
  const visit = (value: unknown) => {
    if (isNode(value)) {
      if (value.label === "Asset") ids.add(value.id);
      else others.set(value.id, value);
    } else if (isRelationship(value)) {
      if (LINEAGE.includes(value.type)) ids.add(value.source).add(value.target);
      else others.set(keyOf(value), value);
    } else if (typeof value === "string") {
      if (value && value.length <= LONGEST_NAME && !value.includes("\0")) texts.add(value);
    } else if (typeof value === "object" && value !== null) {
      Object.values(value).forEach(visit);
    }
  };
  visit(rows);
  const hasNodes = ids.size > 0 || [...others.values()].some(isNode);
  return { assets: [...(hasNodes ? ids : texts)].slice(0, MOST_ASSETS), hasNodes, others };
}

/** A scene of assets, with the owners, columns and runs that the rows hold too. */
export function withOthers(scene: Scene, others: Others): Scene {
  const nodes = [...others.values()].filter(isNode);
  const cards = [...scene.cards, ...nodes.map(cardOf)].slice(0, MOST_CARDS);
  const drawn = new Set(cards.map(({ id }) => id));
  const links = [...others.values()]
    .filter(isRelationship)
    .filter(({ source, target }) => drawn.has(source) && drawn.has(target))
    .map(({ source, target }): Link => ({ source, target, kind: "feeds", via: null }));
  const is_full = scene.is_full || cards.length < scene.cards.length + nodes.length;
  return { ...scene, cards, links: [...scene.links, ...links], is_full };
}

function cardOf(node: Node): Card {
  return bareCard(node.id, nameOf(node), node.label.toLowerCase());
}
