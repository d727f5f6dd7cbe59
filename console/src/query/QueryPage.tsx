import { Page } from "../ui/Page";

export default function QueryPage() {
  return <Page title="QueryPage">{null}</Page>;
}
