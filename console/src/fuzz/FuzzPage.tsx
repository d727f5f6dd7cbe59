import { Page } from "../ui/Page";

export default function FuzzPage() {
  return <Page title="FuzzPage">{null}</Page>;
}
