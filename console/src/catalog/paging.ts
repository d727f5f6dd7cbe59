/** A list's filters and page, which are in the address. */
import { type Changes, setParams, useOffset, useParams } from "../shell/address";

export const PAGE = 100;

export function usePaging() {
  const params = useParams();
  const [offset, setOffset] = useOffset();
  return {
    offset,
    given: (name: string) => params.get(name) || undefined,
    turnTo: (to: number) => {
      setOffset(to);
      document.querySelector(".page")?.scrollTo(0, 0);
    },
    filter: (changes: Changes) => setParams({ ...changes, offset: null }),
    /** Each letter is not worth a step of the back button. */
    type: (q: string) => setParams({ q, offset: null }, { replace: true }),
  };
}
