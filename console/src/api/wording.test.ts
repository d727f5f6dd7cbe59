import { expect, test } from "vitest";

import { inBrowser } from "./wording";

test.each([
  [
    "it has no rows. If empty is right, plan again with --allow-empty raw.orders",
    "it has no rows. If empty is right, plan again with raw.orders under “May be empty”",
  ],
  ["Nothing was run. Make a new plan with `lineal drill`.", "Nothing was run. Make a new plan."],
  ["dbt run --select orders --target dev", "dbt run --select orders --target dev"],
])("only Lineal's own hints lose their flags: %s", (said, shown) => {
  expect(inBrowser(said)).toBe(shown);
});
