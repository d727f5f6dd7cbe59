/** A page of assets: each with its type, owner and failures, under its wave. */
import { Crosshair } from "lucide-react";
import { Fragment, type MouseEvent, useEffect, useRef } from "react";

import type { Schemas } from "../api/client";
import { assetHref } from "../shell/address";
import { AssetLink, AssetName } from "../ui/AssetName";
import { Button } from "../ui/Button";
import { Failures } from "../ui/Failures";
import { kindName } from "../ui/kinds";
import { isWebPage } from "../ui/links";
import { Outward } from "../ui/Outward";
import { capital, count, number, sentence } from "../ui/words";
import { choose } from "./choosing";

type Migrant = Schemas["Migrant"];

interface Props {
  assets: Migrant[];
  /** They are by how much waits on them, and not by wave. */
  isRanked: boolean;
  selected?: string;
}

export function Order({ assets, isRanked, selected }: Props) {
  return (
    <table className="table migrants">
      <thead>
        <tr>
          <th>Asset</th>
          <th>Type</th>
          <th>Owner</th>
          <th>Failures</th>
        </tr>
      </thead>
      <tbody>
        {assets.map((asset, at) => (
          <Fragment key={asset.id}>
            {!isRanked && asset.wave !== assets[at - 1]?.wave && (
              <tr className="wave">
                <th colSpan={4} className="eyebrow">
                  Wave {number(asset.wave)}
                </th>
              </tr>
            )}
            <Row asset={asset} isRanked={isRanked} isSelected={asset.id === selected} />
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}

function Row(props: { asset: Migrant; isRanked: boolean; isSelected: boolean }) {
  const { asset, isRanked, isSelected } = props;
  const row = useRef<HTMLTableRowElement>(null);
  useEffect(() => {
    if (!isSelected) return;
    for (const part of [row.current?.nextElementSibling, row.current])
      part?.scrollIntoView({ block: "nearest" });
  }, [isSelected]);
  const toggle = () => choose(isSelected ? null : asset.id);
  const onClick = ({ target }: MouseEvent) => {
    if (!(target as Element).closest("a, button") && getSelection()?.isCollapsed) toggle();
  };
  const codes = [...new Set(asset.failures.map(({ code }) => code))];
  const owners = isSelected || asset.owners.length <= 3 ? asset.owners : asset.owners.slice(0, 2);
  const none = <span className="muted">–</span>;
  const remarks = [
    isRanked && `${number(asset.waiting)} waiting`,
    isRanked && `wave ${number(asset.wave)}`,
    asset.orphan && "orphan",
    asset.cycle && `cycle ${number(asset.cycle)}`,
  ].filter(Boolean);
  return (
    <>
      <tr ref={row} className={`migrant${isSelected ? " selected" : ""}`} onClick={onClick}>
        <td>
          <div className="migrant-name">
            {isWebPage(asset.link) ? (
              <Outward link={asset.link}>
                <span className="asset-link">
                  <AssetName asset={asset} />
                </span>
              </Outward>
            ) : (
              <AssetLink asset={asset} />
            )}
            <Button
              look="quiet"
              icon={Crosshair}
              label={`Look closer at ${asset.name}`}
              aria-expanded={isSelected}
              onClick={toggle}
            />
          </div>
          {remarks.length > 0 && <p className="muted migrant-remarks">{remarks.join(" · ")}</p>}
        </td>
        <td>{kindName(asset.kind)}</td>
        <td>
          {owners.map((owner) => (
            <p key={owner} className="name">
              {owner.split(/(?=@)/).map((part, at) => (
                <Fragment key={at}>
                  <wbr />
                  {part}
                </Fragment>
              ))}
            </p>
          ))}
          {owners.length < asset.owners.length && (
            <p className="muted">+{number(asset.owners.length - owners.length)} more</p>
          )}
          {!owners.length && none}
        </td>
        <td>
          <div className="row tight">
            {codes.map((code) => (
              <span key={code} className="chip warn">
                {code}
              </span>
            ))}
            {!codes.length && none}
          </div>
        </td>
      </tr>
      {isSelected && <Closer asset={asset} />}
    </>
  );
}

function Closer({ asset }: { asset: Migrant }) {
  const island = asset.island ? `On island ${number(asset.island)}` : "Shared among islands";
  return (
    <tr className="closer selected">
      <td colSpan={4}>
        <div className="stack">
          <p>
            {island}. It needs {count(asset.needs.length, "asset")} directly, and{" "}
            {count(asset.waiting, "asset waits", "assets wait")} on it.{" "}
            {asset.note && `${sentence(capital(asset.note))} `}
            <a href={assetHref(asset.id)}>Open its lineage</a>
          </p>
          {asset.failures.length > 0 && <Failures failures={asset.failures} />}
        </div>
      </td>
    </tr>
  );
}
