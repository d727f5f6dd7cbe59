/** An asset's name, whole, with the icon of its kind. */
import { createElement } from "react";

import { assetHref } from "../shell/address";
import { iconOf, kindName, splitName } from "./kinds";
import { Breakable } from "./words";

interface Named {
  name: string;
  kind?: string;
  system?: string;
  namespace?: string;
}

export function KindIcon({ kind }: { kind: string }) {
  return createElement(iconOf(kind), { "aria-hidden": true });
}

/** Its parts are for a flex row. `withKind` adds the kind and system at the row's end. */
export function AssetName({ asset, withKind }: { asset: Named; withKind?: boolean }) {
  const { name, kind = "", system } = asset;
  const [qualifier, last] = splitName({ name, kind });
  return (
    <>
      {kind && <KindIcon kind={kind} />}
      <span className="name">
        <span className="muted">{qualifier && <Breakable text={qualifier} />}</span>
        <b>{last}</b>
        {asset.namespace && <span className="muted"> in {asset.namespace}</span>}
      </span>
      {withKind && (
        <span className="aside">{[kindName(kind), system].filter(Boolean).join(" · ")}</span>
      )}
    </>
  );
}

/** Leads to the asset's page. Without an id, it goes by the name. */
export function AssetLink({ asset }: { asset: Named & { id?: string } }) {
  return (
    <a className="asset-link" href={assetHref(asset.id ?? asset.name)}>
      <AssetName asset={asset} />
    </a>
  );
}
