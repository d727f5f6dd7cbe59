/** How kinds of asset, and their names, are shown. */
import {
  Box,
  BrainCircuit,
  ChartColumn,
  Cog,
  Columns3,
  Eye,
  File,
  FileCode2,
  Folder,
  Ghost,
  Layers,
  type LucideIcon,
  Play,
  Radio,
  Table2,
  Tag,
  User,
} from "lucide-react";

const ICONS: [RegExp, LucideIcon][] = [
  [/^(table|seed|source|dataset|snapshot)$/, Table2],
  [/view$/, Eye],
  [/^ephemeral$/, Ghost],
  [/dashboard|chart|report|analysis/, ChartColumn],
  [/^ml|model/, BrainCircuit],
  [/^(job|task|pipeline|application)$/, Cog],
  [/_file$|^(notebook|script)$/, FileCode2],
  [/^file$/, File],
  [/path/, Folder],
  [/^(topic|stream)$/, Radio],
  [/^owner$/, User],
  [/^column$/, Columns3],
  [/^tag$/, Tag],
  [/^run$/, Play],
  [/^steps$/, Layers],
];

export function iconOf(kind: string): LucideIcon {
  return ICONS.find(([kinds]) => kinds.test(kind))?.[1] ?? Box;
}

export function kindName(kind: string): string {
  return kind.replaceAll("_", " ").replace(/^(ml|sql)\b/, (word) => word.toUpperCase());
}

/** What qualifies a name, with its separator, and the last part. Together they are the name. */
export function splitName({ name, kind }: { name: string; kind: string }): [string, string] {
  if (/^(owner|tag)$/.test(kind)) return ["", name];
  const isPath = /file$|path/.test(kind) || name.includes("://");
  // A dot between quotes separates nothing.
  const found = (isPath ? /^(.*\/)([^/]+\/?)$/s : /^(.*?\.)("[^"]*"|[^."]+)$/s).exec(name);
  return found ? [found[1]!, found[2]!] : ["", name];
}
