/** Queries to start from, about an asset of this workspace. */

export interface Example {
  title: string;
  cypher: string;
}

export function examples(asset = "raw.orders"): Example[] {
  const name = `'${asset.replace(/['\\]/g, "\\$&")}'`;
  return [
    {
      title: "What an asset feeds, as a graph",
      cypher: `MATCH (a:Asset {name: ${name}})-[r:FEEDS]->(b:Asset)\nRETURN a, r, b LIMIT 25`,
    },
    {
      title: "Everything downstream, with its distance",
      cypher: `MATCH (:Asset {name: ${name}})-[way:FEEDS* SHORTEST]->(b:Asset)\nRETURN b.name, length(way) AS hops ORDER BY hops, b.name`,
    },
    {
      title: "Whom to tell",
      cypher: `MATCH (:Asset {name: ${name}})-[:FEEDS* SHORTEST]->(b:Asset)<-[:OWNS]-(o:Owner)\nRETURN o.name, count(b) AS assets ORDER BY assets DESC, o.name`,
    },
    {
      title: "Tables that nothing reads",
      cypher:
        "MATCH (a:Asset {kind: 'table'})\nWHERE NOT (a)-[:FEEDS|READS]->()\nRETURN a.name ORDER BY a.name",
    },
    {
      title: "Assets with no owner, by how much they feed",
      cypher:
        "MATCH (a:Asset)-[:FEEDS]->(b:Asset)\nWHERE size(a.owners) = 0\nRETURN a.name, count(b) AS feeds ORDER BY feeds DESC, a.name",
    },
    {
      title: "Columns with a word in their name",
      cypher:
        "MATCH (a:Asset)-[:HAS_COLUMN]->(c:Column)\nWHERE lower(c.name) CONTAINS 'customer'\nRETURN a.name, c.name, c.type ORDER BY a.name, c.name",
    },
    {
      title: "Failed runs, and what they were writing",
      cypher:
        "MATCH (r:Run {status: 'failed'})-[:OUTPUT]->(a:Asset)\nRETURN r.started, r.actor, r.error, a.name ORDER BY r.started DESC",
    },
    {
      title: "The labels and relationships",
      cypher: "CALL show_tables() RETURN name, type ORDER BY type, name",
    },
  ];
}
