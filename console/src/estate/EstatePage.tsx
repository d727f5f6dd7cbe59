import { Page } from "../ui/Page";

export default function EstatePage() {
  return <Page title="EstatePage">{null}</Page>;
}
