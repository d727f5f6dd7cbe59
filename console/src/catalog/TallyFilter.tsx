/** A filter on one of the values that the workspace has, each with its count. */
import type { Schemas } from "../api/client";
import { Select } from "../ui/fields";
import { number } from "../ui/words";

interface Props {
  label: string;
  tallies: Schemas["Tally"][] | undefined;
  value: string | undefined;
  shown?: (name: string) => string;
  onChange: (value: string) => void;
}

export function TallyFilter({ label, tallies = [], value = "", shown = String, onChange }: Props) {
  if (!tallies.length && !value) return null;
  const options = tallies.map(
    ({ name, count }) => [name, `${shown(name)} (${number(count)})`] as const,
  );
  const stranger =
    value && !tallies.some(({ name }) => name === value) ? [[value, value] as const] : [];
  return (
    <Select
      label={label}
      value={value}
      options={[["", "Any"], ...stranger, ...options]}
      onChange={onChange}
    />
  );
}
