/** All of an asset's direct neighbours, drawn or folded, to search and to add to the picture. */
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Spline } from "lucide-react";
import { useState } from "react";

import { answer, api, type Schemas } from "../api/client";
import { selectLink } from "../graph/selection";
import type { Side } from "../graph/types";
import { assetHref, go } from "../shell/address";
import { AssetName } from "../ui/AssetName";
import { Button, LinkButton } from "../ui/Button";
import { FilterField, Pager } from "../ui/fields";
import { Loaded } from "../ui/states";
import { number } from "../ui/words";
import { Section } from "./Frame";
import type { Beside } from "./Inspector";

interface Props {
  asset: Schemas["Inspection"];
  picture?: Beside;
}

const PAGE = 15;

export function Neighbours(props: Props) {
  return (
    <>
      <OneSide {...props} side="up" total={props.asset.parents} />
      <OneSide {...props} side="down" total={props.asset.children} />
    </>
  );
}

function OneSide({ asset, picture, side, total }: Props & { side: Side; total: number }) {
  const [{ pattern, offset }, setWanted] = useState({ pattern: "", offset: 0 });
  const query = { asset: asset.id, side, pattern, offset, limit: PAGE };
  const found = useQuery({
    queryKey: ["graph", "neighbours", query],
    queryFn: ({ signal }) =>
      answer(api.GET("/api/console/neighbours", { params: { query }, signal })),
    placeholderData: keepPreviousData,
  });
  const choose = (id: string) => {
    const act = picture?.drawn.has(id) ? picture.onSelect : picture?.onShow;
    if (act) act(id);
    else go(assetHref(id));
  };
  return (
    <Section title={`${side === "up" ? "Upstream" : "Downstream"}: ${number(total)}`}>
      {total > PAGE && (
        <FilterField
          label={`Find ${side}stream`}
          value={pattern}
          onChange={(pattern) => setWanted({ pattern, offset: 0 })}
        />
      )}
      <Loaded query={found}>
        {({ assets, total }) => (
          <>
            <ul className="choices">
              {assets.map((other) => {
                const [source, target] =
                  side === "up" ? [other.id, asset.id] : [asset.id, other.id];
                const edge = {
                  look: "quiet" as const,
                  icon: Spline,
                  label: `Inspect the edge ${side === "up" ? "from" : "to"} ${other.name}`,
                };
                return (
                  <li key={other.id}>
                    <button type="button" onClick={() => choose(other.id)}>
                      <AssetName asset={other} />
                      {picture?.onShow && !picture.drawn.has(other.id) && (
                        <span className="aside">Add</span>
                      )}
                    </button>
                    {picture ? (
                      <Button {...edge} onClick={() => selectLink({ source, target })} />
                    ) : (
                      <LinkButton
                        {...edge}
                        href={assetHref(asset.id, { edge: [source, target] })}
                      />
                    )}
                  </li>
                );
              })}
            </ul>
            {!total && (
              <p className="muted">
                {pattern
                  ? "None matches."
                  : `Nothing is known to ${side === "up" ? "feed" : "read"} it.`}
              </p>
            )}
            <Pager
              offset={offset}
              size={PAGE}
              total={total}
              onChange={(offset) => setWanted({ pattern, offset })}
            />
          </>
        )}
      </Loaded>
    </Section>
  );
}
