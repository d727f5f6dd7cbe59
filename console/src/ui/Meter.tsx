/** A share of a whole, as a bar. */

export function Meter({
  label,
  value,
  total,
  tone = "info",
}: {
  label: string;
  value: number;
  total: number;
  tone?: string;
}) {
  return (
    <div
      className={`meter ${tone}`}
      role="progressbar"
      aria-label={label}
      aria-valuenow={value}
      aria-valuemax={Math.max(total, 1)}
    >
      <i style={{ width: `${total ? (100 * value) / total : 0}%` }} />
    </div>
  );
}
