import { Page } from "../ui/Page";

export default function PathPage() {
  return <Page title="PathPage">{null}</Page>;
}
