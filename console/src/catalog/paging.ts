/** A list's filters and page, which are in the address. */
import { type Changes, setParams, useParams } from "../shell/address";

export const PAGE = 100;

export function usePaging() {
  const params = useParams();
  const page = Number(params.get("page"));
  return {
    offset: Number.isInteger(page) && page > 1 && page < 1e9 ? (page - 1) * PAGE : 0,
    given: (name: string) => params.get(name) || undefined,
    turnTo: (offset: number) => {
      setParams({ page: offset ? String(offset / PAGE + 1) : null });
      document.querySelector(".page")?.scrollTo(0, 0);
    },
    filter: (changes: Changes) => setParams({ ...changes, page: null }),
    /** Each letter is not worth a step of the back button. */
    type: (q: string) => setParams({ q, page: null }, { replace: true }),
  };
}
