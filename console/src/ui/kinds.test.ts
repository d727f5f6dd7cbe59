import { expect, test } from "vitest";

import { splitName } from "./kinds";

test.each([
  ["shop.raw.orders", "table", "shop.raw.", "orders"],
  ['raw."v1.2"', "table", "raw.", '"v1.2"'],
  ["sql/marts/sales.sql", "sql_file", "sql/marts/", "sales.sql"],
  ["sales.sql", "sql_file", "", "sales.sql"],
  ["s3://lake/raw/orders/", "table", "s3://lake/raw/", "orders/"],
  ["etl/load.v2.py", "notebook", "etl/", "load.v2.py"],
  ["nightly/load", "task", "nightly/", "load"],
  ["Sales v1.2", "lakeview_dashboard", "", "Sales v1.2"],
  ["ends.", "table", "", "ends."],
])("%s is split where a person would", (name, kind, ...parts) => {
  expect(splitName({ name, kind })).toEqual(parts);
});
