/** The inspector for a node or a relationship of a query's answer that is no asset or lineage. */
import { Facts } from "../ui/Page";
import { Frame, Section } from "./Frame";

export function Properties({
  properties,
  onClose,
}: {
  properties: Record<string, unknown>;
  onClose: () => void;
}) {
  const shown = (value: unknown) =>
    typeof value === "string" || value === null ? value : JSON.stringify(value);
  return (
    <Frame head={<h2>{shown(properties.label ?? properties.type)}</h2>} onClose={onClose}>
      <div className="tab-panel" tabIndex={0} role="group" aria-label="Properties">
        <Section>
          <Facts facts={Object.entries(properties).map(([name, value]) => [name, shown(value)])} />
        </Section>
      </div>
    </Frame>
  );
}
