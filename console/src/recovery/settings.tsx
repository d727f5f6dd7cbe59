/** The fields of a form that makes a plan. Their values are in the address. */
import "./work.css";

import { X } from "lucide-react";
import type { ReactNode } from "react";

import { useSubgraph } from "../api/graph";
import { setParams, useParams } from "../shell/address";
import { AssetPicker } from "../ui/AssetPicker";
import { Few } from "../ui/Few";

export function Setting({
  name,
  about,
  children,
}: {
  name: string;
  about?: string;
  children: ReactNode;
}) {
  return (
    <div className="setting" role="group" aria-label={name}>
      <div>
        <b>{name}</b>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="stack">{children}</div>
    </div>
  );
}

/** A parameter of the address, as a field. */
export function TextParam({
  param,
  label,
  ...rest
}: {
  param: string;
  label: string;
  placeholder?: string;
  type?: "number";
  min?: number;
  max?: number;
}) {
  return (
    <label className="field">
      <input
        {...rest}
        aria-label={label}
        spellCheck={false}
        value={useParams().get(param) ?? ""}
        onChange={(event) => setParams({ [param]: event.target.value }, { replace: true })}
      />
    </label>
  );
}

export function TargetSetting() {
  return (
    <Setting name="dbt target" about="A target in profiles.yml.">
      <TextParam param="target" label="dbt target" placeholder="That of the last scan" />
    </Setting>
  );
}

/** A repeated parameter of the address that names assets. */
export function AssetsParam({ param, label }: { param: string; label: string }) {
  const ids = [...new Set(useParams().getAll(param))];
  const cards = useSubgraph(ids.length ? ids : undefined).data?.cards;
  const set = (ids: string[]) => setParams({ [param]: ids }, { replace: true });
  return (
    <>
      <AssetPicker label={label} onPick={({ id }) => set([...new Set([...ids, id])])} />
      {ids.length > 0 && (
        <Few all={ids} first={20} className="row chosen-assets">
          {(id) => {
            const name = cards?.find((card) => card.id === id)?.name ?? id;
            return (
              <span className="chip">
                {name}
                <button
                  type="button"
                  aria-label={`Remove ${name}`}
                  onClick={() => set(ids.filter((one) => one !== id))}
                >
                  <X aria-hidden />
                </button>
              </span>
            );
          }}
        </Few>
      )}
    </>
  );
}
