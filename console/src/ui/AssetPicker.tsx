/** A field for choosing an asset by typing part of its name. */
import { Search } from "lucide-react";
import { useState } from "react";

import type { Schemas } from "../api/client";
import { useMatches } from "../api/graph";
import { AssetName } from "./AssetName";
import { Options, useOptions } from "./Options";

interface Props {
  label: string;
  /** The name of the present choice, if the field is to show it. */
  value?: string;
  onPick: (asset: Schemas["Brief"]) => void;
}

export function AssetPicker({ label, value = "", onPick }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const q = typed?.trim() ?? "";
  const { data, error, isPending, isPlaceholderData } = useMatches(q);
  const assets = data?.assets ?? [];
  const options = assets.map((asset) => ({
    value: asset.id,
    content: <AssetName asset={asset} withKind />,
  }));
  const isSettled = !q || !(isPending || isPlaceholderData);
  const list = useOptions(options, isSettled, (id) => {
    setTyped(null);
    onPick(assets.find((asset) => asset.id === id)!);
  });
  const nothing = error?.message ?? (isSettled ? `No asset is called “${q}”.` : "Searching…");
  return (
    <div className="picker" onKeyDown={(event) => event.key === "Escape" && setTyped(null)}>
      <label className="field">
        <Search aria-hidden />
        <input
          {...list.input}
          aria-label={label}
          placeholder={label}
          value={typed ?? value}
          onChange={(event) => setTyped(event.target.value)}
          onFocus={(event) => event.target.select()}
          onBlur={() => setTyped(null)}
        />
      </label>
      {q && (
        <div className="popup">
          <Options list={list} nothing={nothing} />
        </div>
      )}
    </div>
  );
}
