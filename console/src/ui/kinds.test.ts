import { expect, test } from "vitest";

import { splitName } from "./kinds";

test.each([
  ["shop.raw.orders", "table", "shop.raw.", "orders"],
  ['raw."v1.2"', "table", "raw.", '"v1.2"'],
  ["sql/marts/sales.sql", "sql_file", "sql/marts/", "sales.sql"],
  ["sales.sql", "sql_file", "", "sales.sql"],
  ["s3://lake/raw/orders/", "table", "s3://lake/raw/", "orders/"],
  ["ends.", "table", "", "ends."],
])("%s is split where a person would", (name, kind, ...parts) => {
  expect(splitName({ name, kind })).toEqual(parts);
});
