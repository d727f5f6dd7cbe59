/** How kinds of asset, and their names, are shown. */
import {
  Box,
  BrainCircuit,
  ChartColumn,
  Cloud,
  Cog,
  Columns3,
  Database,
  Eye,
  File,
  FileCode2,
  FileSearch,
  Folder,
  FolderGit2,
  Ghost,
  Layers,
  LayoutDashboard,
  ListChecks,
  type LucideIcon,
  NotebookText,
  Package,
  Play,
  Plug,
  Radio,
  ScrollText,
  Server,
  ShieldCheck,
  Shuffle,
  Table2,
  Tag,
  User,
  Waypoints,
  Workflow,
} from "lucide-react";
import { capital } from "./words";

const ICONS: [RegExp, LucideIcon][] = [
  [/^(table|seed|source|dataset|snapshot)$/, Table2],
  [/view$/, Eye],
  [/^lakeview_dashboard$/, LayoutDashboard],
  [/^ephemeral$/, Ghost],
  [/dashboard|chart|report|analysis/, ChartColumn],
  [/^ml|model|^feature/, BrainCircuit],
  [/^(job|application)$/, Cog],
  [/^task$/, ListChecks],
  [/^(pipeline|workflow)$/, Workflow],
  [/^(transform|action)$/, Shuffle],
  [/^(account|region|zone|vpc)$/, Cloud],
  [/^(host|connection|endpoint)$/, Plug],
  [/^(label|relationship)$/, Waypoints],
  [/^notebook$/, NotebookText],
  [/_file$|^script$/, FileCode2],
  [/^wheel$/, Package],
  [/^query$/, FileSearch],
  [/^(cluster|ec2_instance)$/, Server],
  [/^cluster_policy$/, ShieldCheck],
  [/^init_script$/, ScrollText],
  [/^git_repo$/, FolderGit2],
  [/^(warehouse|database|schema|rds_.*)$/, Database],
  [/^file$/, File],
  [/path|^bucket$/, Folder],
  [/^(topic|stream)$/, Radio],
  [/^owner$/, User],
  [/^column$/, Columns3],
  [/^tag$/, Tag],
  [/^run$/, Play],
  [/^steps$/, Layers],
];

const MACHINES = /^(account|region|zone|vpc|ec2_instance|rds_.*|bucket|host|connection)$/;

export function iconOf(kind: string): LucideIcon {
  return ICONS.find(([kinds]) => kinds.test(kind))?.[1] ?? Box;
}

export function kindName(kind: string): string {
  return kind
    .replaceAll("_", " ")
    .replace(/^(ml|sql|ec2|rds|vpc)\b/, (word) => word.toUpperCase())
    .replace(/^(python|lakeview)\b/, capital);
}

/** What qualifies a name, with its separator, and the last part. Together they are the name. */
export function splitName({ name, kind }: { name: string; kind: string }): [string, string] {
  const box = /^(transform|action)$/.test(kind) && /^(.*?#)(.+)$/s.exec(name);
  if (box) return [box[1]!, box[2]!];
  const isDiagram = /\.(hpl|hwf|ktr|kjb|prpt)$/i.test(name);
  const wholes = /^(owner|tag|chart|pipeline|query|cluster_policy|warehouse|.*_dashboard)$/;
  if (!isDiagram && (wholes.test(kind) || MACHINES.test(kind))) return ["", name];
  const isPath =
    isDiagram ||
    /file$|path|^(endpoint|notebook|wheel|task|cluster|init_script|git_repo)$/.test(kind) ||
    name.includes("://");
  // A dot between quotes separates nothing.
  const found = (isPath ? /^(.*\/)([^/]+\/?)$/s : /^(.*?\.)("[^"]*"|[^."]+)$/s).exec(name);
  return found ? [found[1]!, found[2]!] : ["", name];
}

/** Code and compute, which are never recovered. A dbt exposure may be called a notebook too. */
export function isMachinery({ id, kind }: { id: string; kind: string }): boolean {
  const kinds =
    /_file$|^(notebook|wheel|job|task|pipeline|query|cluster.*|init_script|git_repo|warehouse)$/;
  const others = /^(workflow|transform|action|database|schema)$/;
  return (
    [kinds, others, MACHINES].some((one) => one.test(kind)) && !/^(exposure|declared):/.test(id)
  );
}
