/** The asset that is looked at closer, which is in the address. */
import { setParams } from "../shell/address";

export function choose(id: string | null) {
  setParams({ select: id, at: null });
}
