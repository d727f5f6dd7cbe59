/** The console's sections, and the paths that each holds. */
import {
  Bug,
  House,
  LifeBuoy,
  Route,
  ScrollText,
  SquareTerminal,
  Table2,
  Truck,
  Waypoints,
} from "lucide-react";

export const SECTIONS = [
  { name: "Home", href: "/", icon: House, holds: /^\/(findings)?$/ },
  { name: "Assets", href: "/assets", icon: Table2, holds: /^\/assets/ },
  { name: "Estate", href: "/estate", icon: Waypoints, holds: /^\/estate/ },
  { name: "Path", href: "/path", icon: Route, holds: /^\/path/ },
  { name: "Query", href: "/query", icon: SquareTerminal, holds: /^\/query/ },
  { name: "Recovery", href: "/recovery", icon: LifeBuoy, holds: /^\/(recovery|plans|runs)/ },
  { name: "Fuzz", href: "/fuzz", icon: Bug, holds: /^\/fuzz/ },
  { name: "Migrate", href: "/migrate", icon: Truck, holds: /^\/migrate/ },
  { name: "Log", href: "/log", icon: ScrollText, holds: /^\/log/ },
];
