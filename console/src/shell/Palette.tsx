/** Search from anywhere, over assets, columns and owners. */
import { Columns3, List, Search, SquareTerminal, User } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "../api/client";
import { useMatches, useOverview } from "../api/graph";
import { AssetName } from "../ui/AssetName";
import { Modal } from "../ui/Dialog";
import { type Option, Options, useOptions } from "../ui/Options";
import { Failed } from "../ui/states";
import { count, number } from "../ui/words";
import { assetHref, go, href } from "./address";
import { SECTIONS } from "./sections";

export function Palette({ onClose }: { onClose: () => void }) {
  const [text, setText] = useState("");
  const q = text.trim();
  const matches = useMatches(q);
  const hubs = useOverview().data?.hubs ?? [];
  const sections = SECTIONS.filter(({ name }) => name.toLowerCase().startsWith(q.toLowerCase()));
  const asCypher = {
    value: href("/query", { q }),
    group: "Query",
    content: (
      <>
        <SquareTerminal aria-hidden /> Run this as Cypher
      </>
    ),
  };
  const options: Option[] = [
    ...(/^match\s*(\w+\s*=\s*)?\(/i.test(q) ? [asCypher] : []),
    ...(q ? found(q, matches.data) : hubs.map((hub) => ofAsset(hub, "Most read"))),
    ...sections.map(({ name, href, icon: Icon }) => ({
      value: href,
      group: "Go to",
      content: (
        <>
          <Icon aria-hidden /> {name}
        </>
      ),
    })),
  ];
  const isSettled = !q || !(matches.isPending || matches.isPlaceholderData);
  const list = useOptions(options, isSettled, (to) => {
    onClose();
    go(to);
  });
  return (
    <Modal label="Search" className="palette" onClose={onClose}>
      <div className="palette-input">
        <Search aria-hidden />
        <input
          {...list.input}
          aria-label="Search assets, columns and owners"
          placeholder="Search assets, columns and owners"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <kbd aria-hidden>Esc</kbd>
      </div>
      {matches.error && <Failed error={matches.error} isInline />}
      <Options list={list} nothing={isSettled ? `Nothing is called “${q}”.` : "Searching…"} />
    </Modal>
  );
}

function ofAsset(asset: Schemas["Brief"], group: string): Option {
  return { value: assetHref(asset.id), group, content: <AssetName asset={asset} withKind /> };
}

function found(q: string, matches?: Schemas["Matches"]): Option[] {
  if (!matches) return [];
  const group = (name: string, shown: unknown[], total: number) =>
    total > shown.length ? `${name}, ${shown.length} of ${number(total)}` : name;
  const assets = group("Assets", matches.assets, matches.total_assets);
  const all = {
    value: href("/assets", { q }),
    group: assets,
    content: (
      <>
        <List aria-hidden /> List all that match
      </>
    ),
  };
  return [
    ...matches.assets.map((asset) => ofAsset(asset, assets)),
    ...(matches.total_assets > matches.assets.length ? [all] : []),
    ...matches.columns.map(({ asset, name, type }) => ({
      value: assetHref(asset.id, { column: name }),
      group: group("Columns", matches.columns, matches.total_columns),
      content: (
        <>
          <Columns3 aria-hidden />
          <span className="name">
            <span className="muted">{asset.name}.</span>
            <b>{name}</b>
          </span>
          <span className="aside">{type?.toLowerCase()}</span>
        </>
      ),
    })),
    ...matches.owners.map((owner) => ({
      value: href("/assets", { owner: owner.name }),
      group: group("Owners", matches.owners, matches.total_owners),
      content: (
        <>
          <User aria-hidden />
          <span className="name">{owner.name}</span>
          <span className="aside">{count(owner.count, "asset")}</span>
        </>
      ),
    })),
  ];
}
