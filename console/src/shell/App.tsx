/** The frame around every view, and which view an address stands for. */
import "./shell.css";

import { useQuery } from "@tanstack/react-query";
import { Compass } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useRef } from "react";

import { SignedOut } from "../access/Account";
import { answer, api, cache, Problem } from "../api/client";
import AssetsPage from "../catalog/AssetsPage";
import FindingsPage from "../catalog/FindingsPage";
import { DemoBar } from "../demo/DemoBar";
import AssetPage from "../graph/AssetPage";
import PathPage from "../graph/PathPage";
import HomePage from "../home/HomePage";
import { Page } from "../ui/Page";
import { Empty, Loading } from "../ui/states";
import { Status } from "../ui/Status";
import { usePath } from "./address";
import { Boundary } from "./Boundary";
import { TopBar } from "./TopBar";

const EstatePage = lazy(() => import("../estate/EstatePage"));
const QueryPage = lazy(() => import("../query/QueryPage"));
const RecoveryPage = lazy(() => import("../recovery/RecoveryPage"));
const PlanPage = lazy(() => import("../recovery/PlanPage"));
const RunPage = lazy(() => import("../recovery/RunPage"));
const FuzzPage = lazy(() => import("../fuzz/FuzzPage"));
const MigratePage = lazy(() => import("../migrate/MigratePage"));
const LogPage = lazy(() => import("../access/LogPage"));

/** Each is given the rest of the path, as in /assets/ID. */
const VIEWS: Record<string, (id: string) => ReactNode> = {
  "/": () => <HomePage />,
  "/assets": () => <AssetsPage />,
  "/assets/": (id) => <AssetPage id={id} />,
  "/findings": () => <FindingsPage />,
  "/estate": () => <EstatePage />,
  "/path": () => <PathPage />,
  "/query": () => <QueryPage />,
  "/recovery": () => <RecoveryPage />,
  "/plans/": (id) => <PlanPage id={id} />,
  "/runs/": (id) => <RunPage id={id} />,
  "/fuzz": () => <FuzzPage />,
  "/migrate": () => <MigratePage />,
  "/log": () => <LogPage />,
};

export function App() {
  const path = usePath();
  const failure = useFollowing();
  const isSignedOut = failure instanceof Problem && failure.status === 401;
  const [, section = "", rest = ""] = /^(\/[^/]*)\/?(.*)$/.exec(path) ?? [];
  const view = VIEWS[rest ? `${section}/` : section];
  const main = useRef<HTMLElement>(null);
  const last = useRef(path);
  useEffect(() => {
    // The link that led here is gone, and the keyboard would start again from the top bar.
    if (last.current !== path && document.activeElement === document.body) main.current?.focus();
    last.current = path;
  }, [path]);
  return (
    <div className="app">
      <a className="skip" href="#view">
        Skip to the view
      </a>
      <TopBar />
      {isSignedOut && <SignedOut />}
      {failure && !isSignedOut && (
        <div className="lost" role="alert">
          <Status value="failed" label="The server does not answer" />
          What is shown may be out of date. The console will carry on when it is back.
        </div>
      )}
      <DemoBar />
      <main id="view" ref={main} tabIndex={-1}>
        <Boundary key={path}>
          <Suspense fallback={<Loading />}>{view ? view(decoded(rest)) : <Nowhere />}</Suspense>
        </Boundary>
      </main>
    </div>
  );
}

/** Ask again when a scan or an event has changed the graph. Gives why it cannot, if so. */
function useFollowing(): Error | null {
  const { data, error, isError } = useQuery({
    queryKey: ["revision"],
    queryFn: () => answer(api.GET("/api/console/revision")),
    refetchInterval: 4000,
  });
  const revision = isError ? "lost" : data?.graph;
  const seen = useRef(revision);
  useEffect(() => {
    if (seen.current !== undefined && seen.current !== revision && !isError) {
      void cache.invalidateQueries(seen.current === "lost" ? {} : { queryKey: ["graph"] });
    }
    seen.current = revision;
  }, [revision, isError]);
  return error;
}

/** An id that was pasted as it is may hold a bare percent sign. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function Nowhere() {
  return (
    <Page title="No such page">
      <Empty icon={Compass} title="The console has no view at this address">
        Go <a href="/">home</a>, or press <kbd>/</kbd> to search.
      </Empty>
    </Page>
  );
}
