/** Call the server, with the types that are generated from its /openapi.json. */
import { QueryClient } from "@tanstack/react-query";
import createClient from "openapi-fetch";

import type { components, paths } from "./schema";
import { inBrowser } from "./wording";

export type Schemas = components["schemas"];

export const api = createClient<paths>();

/** What went wrong and what to do about it. `status` is 0 if no server gave it. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly hint = "",
    readonly status = 0,
  ) {
    super(message);
  }
}

interface Reply<T> {
  data?: T;
  error?: Schemas["Failure"];
  response: Response;
}

/** The body of a successful reply, as in `answer(api.GET(...))`. Any other throws a Problem. */
export async function answer<T>(call: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await call.catch(() => {
    throw new Problem("The server does not answer.", "Check that `lineal serve` is still running.");
  });
  if (response.ok) return data as T;
  // A proxy's error page is not one of Lineal's documents.
  const said = error?.error;
  throw new Problem(
    inBrowser(said?.message ?? `The server answered with status ${response.status}.`),
    inBrowser(said?.hint ?? ""),
    response.status,
  );
}

/** Keys that start with "graph" are asked again when the graph changes. */
export const cache = new QueryClient({
  defaultOptions: {
    queries: {
      // The server is on this machine, so it is there even when the browser is offline.
      networkMode: "always",
      retry: (tries, error) => tries < 2 && error instanceof Problem && error.status === 503,
    },
    mutations: { networkMode: "always" },
  },
});
cache.setQueryDefaults(["graph"], { staleTime: Infinity });

export const WHOAMI = {
  queryKey: ["whoami"],
  queryFn: () => answer(api.GET("/api/v1/whoami")),
  // Another tab may sign in as someone else, so it is asked again when this one is returned to.
  staleTime: 5000,
};

api.use({
  async onRequest({ request }) {
    if (request.method === "GET") return;
    // If that fails, so will this request, and it is the one that someone is waiting for.
    const me = await cache.ensureQueryData(WHOAMI).catch(() => null);
    if (me?.csrf) request.headers.set("X-CSRF-Token", me.csrf);
  },
});
