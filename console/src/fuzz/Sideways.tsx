/** A region that says when it has more to a side, since many systems hide their scroll bars. */
import { ArrowLeft, ArrowRight } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { Button } from "../ui/Button";

// Whole columns, and fewer than fit beside the sticky ones, so that none is skipped.
const STEP = 7 * 27;

export function Sideways({ label, children }: { label: string; children: ReactNode }) {
  const ref = useRef<HTMLDivElement>(null);
  const [hasLeft, setLeft] = useState(false);
  const [hasRight, setRight] = useState(false);
  useEffect(() => {
    const region = ref.current!;
    const measure = () => {
      setLeft(region.scrollLeft > 0);
      setRight(region.scrollLeft + region.clientWidth < region.scrollWidth - 1);
    };
    const observer = new ResizeObserver(measure);
    for (const element of [region, ...region.children]) observer.observe(element);
    region.addEventListener("scroll", measure);
    return () => {
      observer.disconnect();
      region.removeEventListener("scroll", measure);
    };
  }, []);
  const by = (left: number) => ref.current?.scrollBy({ left });
  return (
    <div className={hasRight ? "sideways has-more" : "sideways"}>
      {(hasLeft || hasRight) && (
        <div className="sideways-tools row muted">
          There are more tests to the {hasRight ? "right" : "left"}
          <Button look="quiet" icon={ArrowLeft} label="Scroll left" onClick={() => by(-STEP)} />
          <Button look="quiet" icon={ArrowRight} label="Scroll right" onClick={() => by(STEP)} />
        </div>
      )}
      <div ref={ref} className="matrix-scroll" role="region" aria-label={label} tabIndex={0}>
        {children}
      </div>
    </div>
  );
}
