import { expect, test } from "vitest";

import { isWebPage } from "./links";

test.each([
  ["https://example.com/jobs/1", true],
  ["HTTP://example.com:8080", true],
  ["javascript:alert(1)//https://example.com", false],
  ["//example.com", false],
  ["https:///", false],
  ["etl/load.py", false],
  [null, false],
])("%s is a web page: %s", (link, is) => {
  expect(isWebPage(link)).toBe(is);
});
