/** Tell the links that are safe to follow. */

export function isWebPage(link: string | null): link is string {
  return link !== null && /^https?:\/\/[^\s/\\]/i.test(link) && URL.canParse(link);
}
